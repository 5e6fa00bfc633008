! Smooths a spectral-element field on the GPU, as a flow solver would: with Launchfit's Helmholtz
! operator, and a kernel of its own. Rank 0 learns and tunes first. All ranks then load its profile,
! so they launch alike. Each checks its result against the CPU.
program smooth
  use, intrinsic :: iso_c_binding
  use device
  use launchfit
  use ranks
  implicit none

  integer, parameter :: lx = 8, elements = 2000, points = lx**3 * elements
  real(c_double), parameter :: time_step = 1d-4
  real(c_double) :: d(lx, lx)
  real(c_double), allocatable, dimension(:, :, :, :) :: u, h1, found
  real(c_double), allocatable :: g(:, :, :, :, :)
  type(c_ptr) :: u_gpu, w_gpu, d_gpu, h1_gpu, g_gpu(6)
  type(launchfit_service) :: service
  type(launchfit_launch) :: launch
  character(:), allocatable :: profile, digest, first_digest
  integer :: rank, i

  call start_ranks(rank)
  ! A service that learns is best made before CUDA starts.
  if (rank == 0) call launchfit_service_create(service, "Learn: true")
  call choose_gpu(rank)
  call make_fields()

  profile = ""
  if (rank == 0) then
    call run_steps(2000)
    call launchfit_finalize(service)
    call launchfit_profile(service, profile)
    call launchfit_service_destroy(service)
  end if
  call broadcast(profile)
  call launchfit_service_create(service, "Frozen: true", profile)

  call copy_from_gpu(u_gpu, u, points)
  call run_steps(3)
  call copy_from_gpu(u_gpu, found, points)
  do i = 1, 3
    u = u - time_step * helmholtz_on_cpu()
  end do
  call launchfit_digest(service, digest)
  first_digest = digest
  call broadcast(first_digest)
  print "(a, i0, 3a, i0, a, i0, a, es8.1)", "rank ", rank, ": digest ", digest, ", ", &
    launch%grid(1), " blocks of ", launch%block(1), ", largest error ", maxval(abs(found - u))
  if (.not. all(abs(found - u) < 1d-12)) error stop "the GPU's result differs from the CPU's"
  if (digest /= first_digest) error stop "the ranks do not launch alike"
  call launchfit_service_destroy(service)
  call stop_ranks()

contains

  subroutine make_fields()
    integer :: factor
    allocate (u(lx, lx, lx, elements), g(lx, lx, lx, elements, 6))
    allocate (h1, found, mold=u)
    call random_number(d)
    call random_number(u)
    call random_number(h1)
    call random_number(g)
    ! G is then positive definite.
    g(:, :, :, :, 1:3) = g(:, :, :, :, 1:3) + 2
    u = u + rank
    d_gpu = copy_to_gpu(d, lx**2)
    u_gpu = copy_to_gpu(u, points)
    w_gpu = copy_to_gpu(u, points)
    h1_gpu = copy_to_gpu(h1, points)
    do factor = 1, 6
      g_gpu(factor) = copy_to_gpu(g(:, :, :, :, factor), points)
    end do
  end subroutine

  subroutine run_steps(steps)
    integer, intent(in) :: steps
    type(launchfit_kernel) :: kernel
    integer :: step
    call launchfit_add_kernel(service, "AddScaled", 0, add_scaled_kernel(), kernel)
    do step = 1, steps
      call launchfit_helmholtz(service, lx, elements, w_gpu, u_gpu, d_gpu, d_gpu, d_gpu, h1_gpu, &
        g_gpu(1), g_gpu(2), g_gpu(3), g_gpu(4), g_gpu(5), g_gpu(6))
      call launchfit_lookup(kernel, launch, [int(points, c_int64_t)])
      call check_cuda(launch_add_scaled(launch, u_gpu, w_gpu, -time_step, points))
    end do
    call copy_from_gpu(w_gpu, found, points)
  end subroutine

  function helmholtz_on_cpu() result(w)
    real(c_double), allocatable :: w(:, :, :, :)
    real(c_double) :: slope(3), flux(lx, lx, lx, 3)
    integer :: e, i, j, k
    allocate (w, mold=u)
    do e = 1, elements
      do concurrent (i = 1:lx, j = 1:lx, k = 1:lx)
        slope = [sum(d(i, :) * u(:, j, k, e)), sum(d(j, :) * u(i, :, k, e)), &
          sum(d(k, :) * u(i, j, :, e))]
        flux(i, j, k, :) = h1(i, j, k, e) * [sum(g(i, j, k, e, [1, 4, 5]) * slope), &
          sum(g(i, j, k, e, [4, 2, 6]) * slope), sum(g(i, j, k, e, [5, 6, 3]) * slope)]
      end do
      do concurrent (i = 1:lx, j = 1:lx, k = 1:lx)
        w(i, j, k, e) = sum(d(:, i) * flux(:, j, k, 1)) + sum(d(:, j) * flux(i, :, k, 2)) + &
          sum(d(:, k) * flux(i, j, :, 3))
      end do
    end do
  end function

end program
