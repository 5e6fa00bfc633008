! Usage: launchfit_fortran_tests stand-in PROBLEM_FILE, or launchfit_fortran_tests gpu

module callbacks
  use, intrinsic :: iso_c_binding
  use launchfit
  implicit none

  interface
    integer(c_int) function cudaMallocManaged(memory, bytes, flags) bind(c, name="cudaMallocManaged")
      import
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
      integer(c_int), value :: flags
    end function

    integer(c_int) function cudaMemsetAsync(to, byte, bytes, stream) bind(c, name="cudaMemsetAsync")
      import
      type(c_ptr), value :: to, stream
      integer(c_int), value :: byte
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function cudaDeviceSynchronize() bind(c, name="cudaDeviceSynchronize")
      import
    end function
  end interface

contains

  subroutine copy_launch(launch, user) bind(c)
    type(launchfit_launch), intent(in) :: launch
    type(c_ptr), value :: user
    type(launchfit_launch), pointer :: copy
    call c_f_pointer(user, copy)
    copy = launch
  end subroutine

  ! Two passes leave half of the bytes out.
  integer(c_int) function fill_zeros(variant, stream, user) bind(c)
    type(c_ptr), value :: variant, stream, user
    integer(c_int64_t) :: passes, pass
    call launchfit_variant_parameter(launchfit_variant(variant), "passes", passes)
    fill_zeros = 0
    do pass = 1, passes
      fill_zeros = cudaMemsetAsync(user, 0, merge(400_c_size_t, 800_c_size_t, passes == 2), stream)
    end do
  end function

  integer(c_int) function is_even(values, user) bind(c)
    integer(c_int64_t), intent(in) :: values(*)
    type(c_ptr), value :: user
    is_even = merge(1, 0, mod(values(1), 2_c_int64_t) == 0 .and. .not. c_associated(user))
  end function

end module

program fortran_test
  use callbacks
  implicit none
  character(4096) :: word
  character(:), allocatable :: text
  type(launchfit_service) :: service
  type(launchfit_variant) :: variant
  type(launchfit_launch), target :: launch
  integer :: stat

  call get_command_argument(1, word)
  call launchfit_service_create(service, "OutputSizes: false")
  if (word == "gpu") then
    call tunes_with_a_callback()
    call runs_the_families()
    call runs_helmholtz_in_single_precision()
  else
    call serves_sizes()
    call launches_from_source()
  end if
  call launchfit_service_destroy(service)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print "(2a)", "this does not hold: ", what
    error stop 1
  end subroutine

  subroutine serves_sizes()
    ! The stand-in driver takes its address for a kernel's.
    integer(c_int), target, save :: function(3) = [1, 49152, 0]
    type(launchfit_kernel) :: kernel
    character(20), parameter :: padded = "Tool"
    call launchfit_add_function(service, padded, 1, c_loc(function), kernel, &
      launchfit_limits(thread_per_item=1, dimensions=2, own_block=[32, 16, 1]))
    call launchfit_find_kernel(service, "Tool", 1, kernel)
    call launchfit_lookup(kernel, launch, [integer(c_int64_t) :: 100, 40], shared_bytes=64)
    call expect(all(launch%grid == [4, 3, 1]) .and. all(launch%block == [32, 16, 1]), "own sizes")
    call expect(launch%shared_bytes == 64 .and. launch%origin == launchfit_origin_program, "origin")
    call launchfit_run(kernel, copy_launch, [integer(c_int64_t) :: 33, 1], user=c_loc(launch))
    call expect(launch%grid(1) == 2, "the body is called")
    call launchfit_best(kernel, launch, [integer(c_int64_t) :: 1, 2, 3, 4], stat=stat)
    call expect(stat == launchfit_error_argument, "four axes are refused")
    call launchfit_find_kernel(service, "Tol", 1, kernel, stat)
    call expect(stat == launchfit_error_unknown_kernel, "stat is set")
    call expect(index(launchfit_last_error(), "did you mean") > 0, "the error has its text")
    call expect(index(launchfit_version(), ".") > 1, "the version")
  end subroutine

  subroutine launches_from_source()
    type(launchfit_source) :: source
    type(launchfit_compiled) :: compiled
    real(c_float), target :: input(300), output(300)
    type(c_ptr), target :: addresses(2)
    integer(c_int), target :: count
    call get_command_argument(2, word)
    call launchfit_source_open(word, source)
    call launchfit_source_tune(source, service)
    call launchfit_profile(service, text)
    call launchfit_service_destroy(service)
    call launchfit_service_create(service, "Frozen: true", text)
    call launchfit_source_compile(source, service, compiled, [300_c_int64_t])
    call launchfit_compiled_variant(compiled, 0, variant)
    call launchfit_variant_text(variant, text)
    call launchfit_variant_launch(variant, launch)
    call expect(text == "mood=0,delay=10" .and. launch%grid(1) == 2, "the profile has the winner")
    input = 3
    output = 0
    count = size(input)
    addresses = [c_loc(output), c_loc(input)]
    call launchfit_compiled_launch(compiled, 0, &
      [c_loc(addresses(1)), c_loc(addresses(2)), c_loc(count)], [integer(c_size_t) :: 8, 8, 4])
    call expect(all(nint(output) == 6), "the kernel ran")
    call launchfit_compiled_destroy(compiled)
    call launchfit_source_destroy(source)
  end subroutine

  subroutine share(memory, values)
    type(c_ptr), intent(out) :: memory
    real(c_double), pointer, intent(out) :: values(:)
    integer, parameter :: no_driver = 35, no_device = 100
    stat = cudaMallocManaged(memory, 800_c_size_t, 1)
    if (stat == no_driver .or. stat == no_device) stop 77
    call c_f_pointer(memory, values, [100])
    values = 0
  end subroutine

  subroutine tunes_with_a_callback()
    type(launchfit_problem) :: problem
    type(c_ptr) :: output
    real(c_double), pointer :: values(:)
    call share(output, values)
    call launchfit_problem_create(problem, "Fill", 0, fill_zeros, user=output)
    call launchfit_problem_add_parameter(problem, "passes", [40, 10, 2, 1])
    call launchfit_problem_require(problem, "even", is_even)
    call launchfit_problem_check(problem, launchfit_double, output, 100_c_size_t)
    call launchfit_problem_set_budget(problem, seconds=30d0)
    call launchfit_serve_or_tune(service, problem, variant)
    call launchfit_variant_text(variant, text)
    call expect(text == "passes=10", "the fastest right one wins")
    call launchfit_problem_destroy(problem)
  end subroutine

  subroutine runs_the_families()
    type(c_ptr) :: a, b, c, triples
    real(c_double), pointer :: a_values(:), b_values(:), c_values(:), unused(:)
    integer(c_int32_t), pointer :: offsets(:)
    real(c_double) :: left(2, 4), right(4, 3)
    call random_number(left)
    call random_number(right)
    call share(a, a_values)
    call share(b, b_values)
    call share(c, c_values)
    call share(triples, unused)
    call c_f_pointer(triples, offsets, [3])
    offsets = 1
    a_values(:12) = reshape(right, [12])
    call launchfit_transpose(service, [integer(c_int64_t) :: 4, 3], 8, launchfit_yxz, a, b)
    call expect(cudaDeviceSynchronize() == 0, "the transpose ran")
    a_values(:8) = reshape(left, [8])
    call launchfit_smm(service, 2, 3, 4, triples, 1, a, b, c)
    call expect(cudaDeviceSynchronize() == 0, "the product ran")
    call expect(all(abs(reshape(c_values, [2, 3]) - matmul(left, right)) < 1d-12), "the product")
  end subroutine

  ! With ones throughout, each slope is 2, each flux is 6, and six fluxes meet in a point.
  subroutine runs_helmholtz_in_single_precision()
    type(c_ptr) :: w, ones
    real(c_double), pointer :: unused(:)
    real(c_float), pointer :: values(:)
    call share(w, unused)
    call share(ones, unused)
    call c_f_pointer(ones, values, [8])
    values = 1
    call launchfit_tune_helmholtz_fp32(service, 2, 1)
    call launchfit_helmholtz_fp32(service, 2, 1, w, ones, ones, ones, ones, ones, ones, ones, &
      ones, ones, ones, ones)
    call expect(cudaDeviceSynchronize() == 0, "the operator ran")
    call c_f_pointer(w, values, [8])
    call expect(all(abs(values - 36) < 1e-4), "the operator")
  end subroutine

end program
