! What the program needs of the CUDA runtime and of launchers.cu.
module device
  use, intrinsic :: iso_c_binding
  use launchfit, only: launchfit_launch
  implicit none
  private
  public :: choose_gpu, copy_to_gpu, copy_from_gpu, check_cuda, add_scaled_kernel, launch_add_scaled

  integer(c_int), parameter :: any_direction = 4

  interface
    integer(c_int) function cudaGetDeviceCount(count) bind(c, name="cudaGetDeviceCount")
      import
      integer(c_int), intent(out) :: count
    end function

    integer(c_int) function cudaSetDevice(ordinal) bind(c, name="cudaSetDevice")
      import
      integer(c_int), value :: ordinal
    end function

    integer(c_int) function cudaMalloc(memory, bytes) bind(c, name="cudaMalloc")
      import
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function cudaMemcpy(to, from, bytes, direction) bind(c, name="cudaMemcpy")
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int), value :: direction
    end function

    type(c_ptr) function add_scaled_kernel() bind(c)
      import
    end function

    integer(c_int) function launch_add_scaled(launch, y, x, factor, count) bind(c)
      import
      type(launchfit_launch), intent(in) :: launch
      type(c_ptr), value :: y, x
      real(c_double), value :: factor
      integer(c_int), value :: count
    end function
  end interface

contains

  subroutine check_cuda(status)
    integer(c_int), intent(in) :: status
    if (status /= 0) error stop "a CUDA call failed; this example needs a GPU"
  end subroutine

  subroutine choose_gpu(rank)
    integer, intent(in) :: rank
    integer(c_int) :: count
    call check_cuda(cudaGetDeviceCount(count))
    call check_cuda(cudaSetDevice(mod(rank, count)))
  end subroutine

  type(c_ptr) function copy_to_gpu(values, count) result(memory)
    integer, intent(in) :: count
    real(c_double), intent(in), target :: values(count)
    call check_cuda(cudaMalloc(memory, 8_c_size_t * count))
    call check_cuda(cudaMemcpy(memory, c_loc(values), 8_c_size_t * count, any_direction))
  end function

  subroutine copy_from_gpu(memory, values, count)
    type(c_ptr), intent(in) :: memory
    integer, intent(in) :: count
    real(c_double), intent(out), target :: values(count)
    call check_cuda(cudaMemcpy(c_loc(values), memory, 8_c_size_t * count, any_direction))
  end subroutine

end module
