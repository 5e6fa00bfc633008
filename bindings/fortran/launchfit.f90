! Launchfit for Fortran 2008. Compile this file with your program, and link liblaunchfit.so and a
! CUDA runtime.
!
! Each procedure is the C function of its name, which <launchfit/launchfit.h> describes. A failure
! sets `stat` to its status. Without `stat`, it prints its text and stops the program. Trailing
! blanks in names do not count. GPU memory and streams are `type(c_ptr)`, and an absent stream is the
! default one. `items` has the one to three extents of a problem size, which is unknown if absent.

module launchfit
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  integer, parameter, public :: launchfit_ok = 0, launchfit_error_argument = 1, &
    launchfit_error_unknown_kernel = 2, launchfit_error_launch_limit = 3, &
    launchfit_error_input = 4, launchfit_error_save = 5, launchfit_error_tuning = 6, &
    launchfit_error_device = 7, launchfit_error_fork = 8, launchfit_error_memory = 9, &
    launchfit_error_other = 10
  integer, parameter, public :: launchfit_origin_occupancy = 0, launchfit_origin_borrowed = 1, &
    launchfit_origin_file = 2, launchfit_origin_learned = 3, launchfit_origin_tuned = 4, &
    launchfit_origin_pinned = 5, launchfit_origin_trial = 6, launchfit_origin_program = 7
  integer, parameter, public :: launchfit_float = 0, launchfit_double = 1, launchfit_int32 = 2, &
    launchfit_int64 = 3, launchfit_uint8 = 4
  integer, parameter, public :: launchfit_yxz = 0, launchfit_zxy = 1, launchfit_yzx = 2, &
    launchfit_zyx = 3

  ! Each `handle` is the C pointer, which your own C and CUDA code may be given.
  type, public :: launchfit_service
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public :: launchfit_kernel
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public :: launchfit_variant
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public :: launchfit_problem
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public :: launchfit_source
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, public :: launchfit_compiled
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: launchfit_limits
    integer(c_int) :: block_multiple = 0, max_block = 0, shared_bytes_per_thread = 0, &
      thread_per_item = 0, dimensions = 0, cooperative = 0, max_grid = 0, power_of_two_blocks = 0
    integer(c_int) :: own_grid(3) = 0, own_block(3) = 0, reserved(10) = 0
  end type

  type, bind(c), public :: launchfit_launch
    integer(c_int) :: grid(3) = 0, block(3) = 0, shared_bytes = 0, origin = 0
  end type

  type, bind(c) :: runtime_calls
    type(c_funptr) :: get_kernel, peek_at_last_error, get_last_error
  end type

  abstract interface
    subroutine launchfit_body(launch, user) bind(c)
      import
      type(launchfit_launch), intent(in) :: launch
      type(c_ptr), value :: user
    end subroutine

    ! `launchfit_variant(variant)` makes the first argument a variant.
    integer(c_int) function launchfit_launcher(variant, stream, user) bind(c)
      import
      type(c_ptr), value :: variant, stream, user
    end function

    integer(c_int) function launchfit_rule(values, user) bind(c)
      import
      integer(c_int64_t), intent(in) :: values(*)
      type(c_ptr), value :: user
    end function
  end interface

  public :: launchfit_body, launchfit_launcher, launchfit_rule, launchfit_version, &
    launchfit_last_error, launchfit_service_create, launchfit_service_destroy, &
    launchfit_initialize_cuda, launchfit_finalize, launchfit_profile, launchfit_digest, &
    launchfit_set_usage, launchfit_add_kernel, launchfit_add_function, launchfit_find_kernel, &
    launchfit_lookup, launchfit_best, launchfit_run, launchfit_variant_parameter, &
    launchfit_variant_text, launchfit_variant_launch, launchfit_problem_create, &
    launchfit_problem_destroy, launchfit_problem_add_parameter, launchfit_problem_require, &
    launchfit_problem_check, launchfit_problem_add_in_place, launchfit_problem_add_scratch, &
    launchfit_problem_set_budget, launchfit_tune, launchfit_serve_or_tune, launchfit_source_open, &
    launchfit_source_destroy, launchfit_source_tune, launchfit_source_compile, &
    launchfit_compiled_destroy, launchfit_compiled_variant, launchfit_compiled_launch, &
    launchfit_compiled_set_constant, launchfit_transpose, launchfit_helmholtz, launchfit_smm, &
    launchfit_tune_transpose, launchfit_tune_helmholtz, launchfit_tune_smm, &
    launchfit_helmholtz_fp32, launchfit_tune_helmholtz_fp32

  interface
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function cuda_get_kernel(kernel, pointer) bind(c, name="cudaGetKernel")
      import
      type(c_ptr), value :: kernel, pointer
    end function

    integer(c_int) function cuda_peek_at_last_error() bind(c, name="cudaPeekAtLastError")
      import
    end function

    integer(c_int) function cuda_get_last_error() bind(c, name="cudaGetLastError")
      import
    end function

    type(c_ptr) function c_version() bind(c, name="launchfit_version")
      import
    end function

    type(c_ptr) function c_last_error() bind(c, name="launchfit_last_error")
      import
    end function

    subroutine c_free(text) bind(c, name="launchfit_free")
      import
      type(c_ptr), value :: text
    end subroutine

    integer(c_int) function c_service_create(options, profile, service) &
      bind(c, name="launchfit_service_create")
      import
      character(kind=c_char), intent(in) :: options(*), profile(*)
      type(c_ptr), intent(inout) :: service
    end function

    subroutine c_service_destroy(service) bind(c, name="launchfit_service_destroy")
      import
      type(c_ptr), value :: service
    end subroutine

    integer(c_int) function c_initialize_cuda(service) bind(c, name="launchfit_initialize_cuda")
      import
      type(c_ptr), value :: service
    end function

    integer(c_int) function c_finalize(service) bind(c, name="launchfit_finalize")
      import
      type(c_ptr), value :: service
    end function

    integer(c_int) function c_profile(service, text) bind(c, name="launchfit_profile")
      import
      type(c_ptr), value :: service
      type(c_ptr), intent(inout) :: text
    end function

    integer(c_int) function c_digest(service, text) bind(c, name="launchfit_digest")
      import
      type(c_ptr), value :: service
      type(c_ptr), intent(inout) :: text
    end function

    integer(c_int) function c_set_usage(service, percent) bind(c, name="launchfit_set_usage")
      import
      type(c_ptr), value :: service
      integer(c_int), value :: percent
    end function

    integer(c_int) function c_add_kernel(service, tool, index, pointer, runtime, limits, kernel) &
      bind(c, name="launchfit_add_kernel")
      import
      type(c_ptr), value :: service, pointer
      character(kind=c_char), intent(in) :: tool(*)
      integer(c_int), value :: index
      type(runtime_calls), value :: runtime
      type(launchfit_limits), intent(in) :: limits
      type(c_ptr), intent(inout) :: kernel
    end function

    integer(c_int) function c_add_function(service, tool, index, function, limits, kernel) &
      bind(c, name="launchfit_add_function")
      import
      type(c_ptr), value :: service, function
      character(kind=c_char), intent(in) :: tool(*)
      integer(c_int), value :: index
      type(launchfit_limits), intent(in) :: limits
      type(c_ptr), intent(inout) :: kernel
    end function

    integer(c_int) function c_find_kernel(service, tool, index, kernel) &
      bind(c, name="launchfit_find_kernel")
      import
      type(c_ptr), value :: service
      character(kind=c_char), intent(in) :: tool(*)
      integer(c_int), value :: index
      type(c_ptr), intent(inout) :: kernel
    end function

    integer(c_int) function c_lookup(kernel, x, y, z, shared_bytes, launch) &
      bind(c, name="launchfit_lookup")
      import
      type(c_ptr), value :: kernel
      integer(c_int64_t), value :: x, y, z
      integer(c_int), value :: shared_bytes
      type(launchfit_launch), intent(inout) :: launch
    end function

    integer(c_int) function c_best(kernel, x, y, z, shared_bytes, launch) &
      bind(c, name="launchfit_best")
      import
      type(c_ptr), value :: kernel
      integer(c_int64_t), value :: x, y, z
      integer(c_int), value :: shared_bytes
      type(launchfit_launch), intent(inout) :: launch
    end function

    integer(c_int) function c_run(kernel, stream, x, y, z, shared_bytes, body, user) &
      bind(c, name="launchfit_run")
      import
      type(c_ptr), value :: kernel, stream, user
      integer(c_int64_t), value :: x, y, z
      integer(c_int), value :: shared_bytes
      type(c_funptr), value :: body
    end function

    integer(c_int) function c_variant_parameter(variant, name, value) &
      bind(c, name="launchfit_variant_parameter")
      import
      type(c_ptr), value :: variant
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), intent(inout) :: value
    end function

    integer(c_int) function c_variant_text(variant, text) bind(c, name="launchfit_variant_text")
      import
      type(c_ptr), value :: variant
      type(c_ptr), intent(inout) :: text
    end function

    integer(c_int) function c_variant_launch(variant, launch) &
      bind(c, name="launchfit_variant_launch")
      import
      type(c_ptr), value :: variant
      type(launchfit_launch), intent(inout) :: launch
    end function

    integer(c_int) function c_problem_create(name, index, version, x, y, z, launcher, user, &
      problem) bind(c, name="launchfit_problem_create")
      import
      character(kind=c_char), intent(in) :: name(*), version(*)
      integer(c_int), value :: index
      integer(c_int64_t), value :: x, y, z
      type(c_funptr), value :: launcher
      type(c_ptr), value :: user
      type(c_ptr), intent(inout) :: problem
    end function

    subroutine c_problem_destroy(problem) bind(c, name="launchfit_problem_destroy")
      import
      type(c_ptr), value :: problem
    end subroutine

    integer(c_int) function c_problem_add_parameter(problem, name, values, count) &
      bind(c, name="launchfit_problem_add_parameter")
      import
      type(c_ptr), value :: problem
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), intent(in) :: values(*)
      integer(c_size_t), value :: count
    end function

    integer(c_int) function c_problem_require(problem, label, rule, user) &
      bind(c, name="launchfit_problem_require")
      import
      type(c_ptr), value :: problem, user
      character(kind=c_char), intent(in) :: label(*)
      type(c_funptr), value :: rule
    end function

    integer(c_int) function c_problem_check(problem, type, output, expected, count, absolute, &
      relative) bind(c, name="launchfit_problem_check")
      import
      type(c_ptr), value :: problem, output, expected
      integer(c_int), value :: type
      integer(c_size_t), value :: count
      real(c_double), value :: absolute, relative
    end function

    integer(c_int) function c_problem_add_in_place(problem, data, bytes) &
      bind(c, name="launchfit_problem_add_in_place")
      import
      type(c_ptr), value :: problem, data
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function c_problem_add_scratch(problem, data, bytes) &
      bind(c, name="launchfit_problem_add_scratch")
      import
      type(c_ptr), value :: problem, data
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function c_problem_set_budget(problem, trials, seconds) &
      bind(c, name="launchfit_problem_set_budget")
      import
      type(c_ptr), value :: problem
      integer(c_size_t), value :: trials
      real(c_double), value :: seconds
    end function

    integer(c_int) function c_tune(service, problem, stream, runtime, best) &
      bind(c, name="launchfit_tune")
      import
      type(c_ptr), value :: service, problem, stream
      type(runtime_calls), value :: runtime
      type(c_ptr), intent(inout) :: best
    end function

    integer(c_int) function c_serve_or_tune(service, problem, stream, runtime, best) &
      bind(c, name="launchfit_serve_or_tune")
      import
      type(c_ptr), value :: service, problem, stream
      type(runtime_calls), value :: runtime
      type(c_ptr), intent(inout) :: best
    end function

    integer(c_int) function c_source_open(problem_file, source) &
      bind(c, name="launchfit_source_open")
      import
      character(kind=c_char), intent(in) :: problem_file(*)
      type(c_ptr), intent(inout) :: source
    end function

    subroutine c_source_destroy(source) bind(c, name="launchfit_source_destroy")
      import
      type(c_ptr), value :: source
    end subroutine

    integer(c_int) function c_source_tune(source, service, x, y, z, journal, worker) &
      bind(c, name="launchfit_source_tune")
      import
      type(c_ptr), value :: source, service
      integer(c_int64_t), value :: x, y, z
      character(kind=c_char), intent(in) :: journal(*), worker(*)
    end function

    integer(c_int) function c_source_compile(source, service, x, y, z, compiled) &
      bind(c, name="launchfit_source_compile")
      import
      type(c_ptr), value :: source, service
      integer(c_int64_t), value :: x, y, z
      type(c_ptr), intent(inout) :: compiled
    end function

    subroutine c_compiled_destroy(compiled) bind(c, name="launchfit_compiled_destroy")
      import
      type(c_ptr), value :: compiled
    end subroutine

    integer(c_int) function c_compiled_variant(compiled, position, variant) &
      bind(c, name="launchfit_compiled_variant")
      import
      type(c_ptr), value :: compiled
      integer(c_size_t), value :: position
      type(c_ptr), intent(inout) :: variant
    end function

    integer(c_int) function c_compiled_launch(compiled, position, stream, arguments, bytes, count) &
      bind(c, name="launchfit_compiled_launch")
      import
      type(c_ptr), value :: compiled, stream
      integer(c_size_t), value :: position, count
      type(c_ptr), intent(in) :: arguments(*)
      integer(c_size_t), intent(in) :: bytes(*)
    end function

    integer(c_int) function c_compiled_set_constant(compiled, stream, name, data, bytes) &
      bind(c, name="launchfit_compiled_set_constant")
      import
      type(c_ptr), value :: compiled, stream, data
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function c_transpose(service, x, y, z, element_bytes, permutation, input, &
      output, stream) bind(c, name="launchfit_transpose")
      import
      type(c_ptr), value :: service, input, output, stream
      integer(c_int64_t), value :: x, y, z
      integer(c_int), value :: element_bytes, permutation
    end function

    integer(c_int) function c_helmholtz(service, lx, elements, w, u, dx, dy, dz, h1, g11, g22, &
      g33, g12, g13, g23, stream) bind(c, name="launchfit_helmholtz")
      import
      type(c_ptr), value :: service, w, u, dx, dy, dz, h1, g11, g22, g33, g12, g13, g23, stream
      integer(c_int), value :: lx
      integer(c_int64_t), value :: elements
    end function

    integer(c_int) function c_helmholtz_fp32(service, lx, elements, w, u, dx, dy, dz, h1, g11, &
      g22, g33, g12, g13, g23, stream) bind(c, name="launchfit_helmholtz_fp32")
      import
      type(c_ptr), value :: service, w, u, dx, dy, dz, h1, g11, g22, g33, g12, g13, g23, stream
      integer(c_int), value :: lx
      integer(c_int64_t), value :: elements
    end function

    integer(c_int) function c_smm(service, m, n, k, triples, count, a, b, c, stream) &
      bind(c, name="launchfit_smm")
      import
      type(c_ptr), value :: service, triples, a, b, c, stream
      integer(c_int), value :: m, n, k, count
    end function

    integer(c_int) function c_tune_transpose(service, x, y, z, element_bytes, permutation) &
      bind(c, name="launchfit_tune_transpose")
      import
      type(c_ptr), value :: service
      integer(c_int64_t), value :: x, y, z
      integer(c_int), value :: element_bytes, permutation
    end function

    integer(c_int) function c_tune_helmholtz(service, lx, elements) &
      bind(c, name="launchfit_tune_helmholtz")
      import
      type(c_ptr), value :: service
      integer(c_int), value :: lx
      integer(c_int64_t), value :: elements
    end function

    integer(c_int) function c_tune_helmholtz_fp32(service, lx, elements) &
      bind(c, name="launchfit_tune_helmholtz_fp32")
      import
      type(c_ptr), value :: service
      integer(c_int), value :: lx
      integer(c_int64_t), value :: elements
    end function

    integer(c_int) function c_tune_smm(service, m, n, k) bind(c, name="launchfit_tune_smm")
      import
      type(c_ptr), value :: service
      integer(c_int), value :: m, n, k
    end function
  end interface

contains

  ! ---- Conversions ----

  pure function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text
    c_text = trim(text) // c_null_char
  end function

  subroutine set_c_text(converted, text)
    character(:, c_char), allocatable, intent(out) :: converted
    character(*), intent(in), optional :: text
    converted = c_null_char
    if (present(text)) converted = c_text(text)
  end subroutine

  ! Null gives an empty text.
  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer(c_size_t) :: i, length
    length = 0
    if (c_associated(address)) length = strlen(address)
    allocate (character(length) :: text)
    if (length > 0) call c_f_pointer(address, letters, [length])
    do i = 1, length
      text(i:i) = letters(i)
    end do
  end subroutine

  subroutine take_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    call copy_text(address, text)
    call c_free(address)
  end subroutine

  ! A list that is empty or too long gives a size that the library refuses.
  pure function extents_of(items) result(extents)
    integer(c_int64_t), intent(in), optional :: items(:)
    integer(c_int64_t) :: extents(3)
    extents = [huge(extents), 1_c_int64_t, 1_c_int64_t]
    if (.not. present(items)) return
    if (size(items) < 1 .or. size(items) > 3) then
      extents = -1
    else
      extents(:size(items)) = items
    end if
  end function

  type(c_ptr) function or_null(address)
    type(c_ptr), intent(in), optional :: address
    or_null = c_null_ptr
    if (present(address)) or_null = address
  end function

  pure integer(c_int) function or_zero(number)
    integer, intent(in), optional :: number
    or_zero = 0
    if (present(number)) or_zero = int(number, c_int)
  end function

  pure real(c_double) function real_or_zero(number)
    real(c_double), intent(in), optional :: number
    real_or_zero = 0
    if (present(number)) real_or_zero = number
  end function

  pure type(launchfit_limits) function or_defaults(limits)
    type(launchfit_limits), intent(in), optional :: limits
    or_defaults = launchfit_limits()
    if (present(limits)) or_defaults = limits
  end function

  type(runtime_calls) function this_runtime()
    this_runtime = runtime_calls(c_funloc(cuda_get_kernel), c_funloc(cuda_peek_at_last_error), &
      c_funloc(cuda_get_last_error))
  end function

  subroutine check(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(:), allocatable :: text
    if (present(stat)) then
      stat = status
    else if (status /= launchfit_ok) then
      call copy_text(c_last_error(), text)
      write (error_unit, "(2a)") "launchfit: error: ", text
      error stop 1
    end if
  end subroutine

  ! ---- The library ----

  function launchfit_version() result(text)
    character(:), allocatable :: text
    call copy_text(c_version(), text)
  end function

  function launchfit_last_error() result(text)
    character(:), allocatable :: text
    call copy_text(c_last_error(), text)
  end function

  ! ---- The service ----

  subroutine launchfit_service_create(service, options, profile, stat)
    type(launchfit_service), intent(out) :: service
    character(*), intent(in), optional :: options, profile
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable :: c_options_text, c_profile_text
    call set_c_text(c_options_text, options)
    call set_c_text(c_profile_text, profile)
    call check(c_service_create(c_options_text, c_profile_text, service%handle), stat)
  end subroutine

  subroutine launchfit_service_destroy(service)
    type(launchfit_service), intent(inout) :: service
    call c_service_destroy(service%handle)
    service%handle = c_null_ptr
  end subroutine

  subroutine launchfit_initialize_cuda(service, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(out), optional :: stat
    call check(c_initialize_cuda(service%handle), stat)
  end subroutine

  subroutine launchfit_finalize(service, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(out), optional :: stat
    call check(c_finalize(service%handle), stat)
  end subroutine

  subroutine launchfit_profile(service, text, stat)
    type(launchfit_service), intent(in) :: service
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    address = c_null_ptr
    call check(c_profile(service%handle, address), stat)
    call take_text(address, text)
  end subroutine

  subroutine launchfit_digest(service, text, stat)
    type(launchfit_service), intent(in) :: service
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    address = c_null_ptr
    call check(c_digest(service%handle, address), stat)
    call take_text(address, text)
  end subroutine

  subroutine launchfit_set_usage(service, percent, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: percent
    integer, intent(out), optional :: stat
    call check(c_set_usage(service%handle, int(percent, c_int)), stat)
  end subroutine

  ! ---- Kernels and their sizes ----

  subroutine launchfit_add_kernel(service, tool, index, pointer, kernel, limits, stat)
    type(launchfit_service), intent(in) :: service
    character(*), intent(in) :: tool
    integer, intent(in) :: index
    type(c_ptr), intent(in) :: pointer
    type(launchfit_kernel), intent(out) :: kernel
    type(launchfit_limits), intent(in), optional :: limits
    integer, intent(out), optional :: stat
    call check(c_add_kernel(service%handle, c_text(tool), int(index, c_int), pointer, &
      this_runtime(), or_defaults(limits), kernel%handle), stat)
  end subroutine

  subroutine launchfit_add_function(service, tool, index, function, kernel, limits, stat)
    type(launchfit_service), intent(in) :: service
    character(*), intent(in) :: tool
    integer, intent(in) :: index
    type(c_ptr), intent(in) :: function
    type(launchfit_kernel), intent(out) :: kernel
    type(launchfit_limits), intent(in), optional :: limits
    integer, intent(out), optional :: stat
    call check(c_add_function(service%handle, c_text(tool), int(index, c_int), function, &
      or_defaults(limits), kernel%handle), stat)
  end subroutine

  subroutine launchfit_find_kernel(service, tool, index, kernel, stat)
    type(launchfit_service), intent(in) :: service
    character(*), intent(in) :: tool
    integer, intent(in) :: index
    type(launchfit_kernel), intent(out) :: kernel
    integer, intent(out), optional :: stat
    call check(c_find_kernel(service%handle, c_text(tool), int(index, c_int), kernel%handle), &
      stat)
  end subroutine

  subroutine launchfit_lookup(kernel, launch, items, shared_bytes, stat)
    type(launchfit_kernel), intent(in) :: kernel
    type(launchfit_launch), intent(out) :: launch
    integer(c_int64_t), intent(in), optional :: items(:)
    integer, intent(in), optional :: shared_bytes
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call check(c_lookup(kernel%handle, n(1), n(2), n(3), or_zero(shared_bytes), launch), stat)
  end subroutine

  subroutine launchfit_best(kernel, launch, items, shared_bytes, stat)
    type(launchfit_kernel), intent(in) :: kernel
    type(launchfit_launch), intent(out) :: launch
    integer(c_int64_t), intent(in), optional :: items(:)
    integer, intent(in), optional :: shared_bytes
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call check(c_best(kernel%handle, n(1), n(2), n(3), or_zero(shared_bytes), launch), stat)
  end subroutine

  subroutine launchfit_run(kernel, body, items, shared_bytes, user, stream, stat)
    type(launchfit_kernel), intent(in) :: kernel
    procedure(launchfit_body) :: body
    integer(c_int64_t), intent(in), optional :: items(:)
    integer, intent(in), optional :: shared_bytes
    type(c_ptr), intent(in), optional :: user, stream
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call check(c_run(kernel%handle, or_null(stream), n(1), n(2), n(3), or_zero(shared_bytes), &
      c_funloc(body), or_null(user)), stat)
  end subroutine

  ! ---- Tuning with a launch callback ----

  subroutine launchfit_variant_parameter(variant, name, value, stat)
    type(launchfit_variant), intent(in) :: variant
    character(*), intent(in) :: name
    integer(c_int64_t), intent(out) :: value
    integer, intent(out), optional :: stat
    value = 0
    call check(c_variant_parameter(variant%handle, c_text(name), value), stat)
  end subroutine

  subroutine launchfit_variant_text(variant, text, stat)
    type(launchfit_variant), intent(in) :: variant
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    address = c_null_ptr
    call check(c_variant_text(variant%handle, address), stat)
    call take_text(address, text)
  end subroutine

  subroutine launchfit_variant_launch(variant, launch, stat)
    type(launchfit_variant), intent(in) :: variant
    type(launchfit_launch), intent(out) :: launch
    integer, intent(out), optional :: stat
    call check(c_variant_launch(variant%handle, launch), stat)
  end subroutine

  subroutine launchfit_problem_create(problem, name, index, launcher, items, version, user, stat)
    type(launchfit_problem), intent(out) :: problem
    character(*), intent(in) :: name
    integer, intent(in) :: index
    procedure(launchfit_launcher) :: launcher
    integer(c_int64_t), intent(in), optional :: items(:)
    character(*), intent(in), optional :: version
    type(c_ptr), intent(in), optional :: user
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable :: c_version_text
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call set_c_text(c_version_text, version)
    call check(c_problem_create(c_text(name), int(index, c_int), c_version_text, n(1), n(2), n(3), &
      c_funloc(launcher), or_null(user), problem%handle), stat)
  end subroutine

  subroutine launchfit_problem_destroy(problem)
    type(launchfit_problem), intent(inout) :: problem
    call c_problem_destroy(problem%handle)
    problem%handle = c_null_ptr
  end subroutine

  subroutine launchfit_problem_add_parameter(problem, name, values, stat)
    type(launchfit_problem), intent(in) :: problem
    character(*), intent(in) :: name
    integer, intent(in) :: values(:)
    integer, intent(out), optional :: stat
    call check(c_problem_add_parameter(problem%handle, c_text(name), int(values, c_int64_t), &
      size(values, kind=c_size_t)), stat)
  end subroutine

  subroutine launchfit_problem_require(problem, label, rule, user, stat)
    type(launchfit_problem), intent(in) :: problem
    character(*), intent(in) :: label
    procedure(launchfit_rule) :: rule
    type(c_ptr), intent(in), optional :: user
    integer, intent(out), optional :: stat
    call check(c_problem_require(problem%handle, c_text(label), c_funloc(rule), or_null(user)), &
      stat)
  end subroutine

  subroutine launchfit_problem_check(problem, type, output, count, expected, absolute, relative, &
    stat)
    type(launchfit_problem), intent(in) :: problem
    integer, intent(in) :: type
    type(c_ptr), intent(in) :: output
    integer(c_size_t), intent(in) :: count
    type(c_ptr), intent(in), optional :: expected
    real(c_double), intent(in), optional :: absolute, relative
    integer, intent(out), optional :: stat
    call check(c_problem_check(problem%handle, int(type, c_int), output, or_null(expected), count, &
      real_or_zero(absolute), real_or_zero(relative)), stat)
  end subroutine

  subroutine launchfit_problem_add_in_place(problem, data, bytes, stat)
    type(launchfit_problem), intent(in) :: problem
    type(c_ptr), intent(in) :: data
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_problem_add_in_place(problem%handle, data, bytes), stat)
  end subroutine

  subroutine launchfit_problem_add_scratch(problem, data, bytes, stat)
    type(launchfit_problem), intent(in) :: problem
    type(c_ptr), intent(in) :: data
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call check(c_problem_add_scratch(problem%handle, data, bytes), stat)
  end subroutine

  subroutine launchfit_problem_set_budget(problem, trials, seconds, stat)
    type(launchfit_problem), intent(in) :: problem
    integer, intent(in), optional :: trials
    real(c_double), intent(in), optional :: seconds
    integer, intent(out), optional :: stat
    call check(c_problem_set_budget(problem%handle, int(or_zero(trials), c_size_t), &
      real_or_zero(seconds)), stat)
  end subroutine

  subroutine launchfit_tune(service, problem, best, stream, stat)
    type(launchfit_service), intent(in) :: service
    type(launchfit_problem), intent(in) :: problem
    type(launchfit_variant), intent(out) :: best
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_tune(service%handle, problem%handle, or_null(stream), this_runtime(), &
      best%handle), stat)
  end subroutine

  subroutine launchfit_serve_or_tune(service, problem, best, stream, stat)
    type(launchfit_service), intent(in) :: service
    type(launchfit_problem), intent(in) :: problem
    type(launchfit_variant), intent(out) :: best
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_serve_or_tune(service%handle, problem%handle, or_null(stream), this_runtime(), &
      best%handle), stat)
  end subroutine

  ! ---- Kernels from source. Positions count from 0, as in C ----

  subroutine launchfit_source_open(problem_file, source, stat)
    character(*), intent(in) :: problem_file
    type(launchfit_source), intent(out) :: source
    integer, intent(out), optional :: stat
    call check(c_source_open(c_text(problem_file), source%handle), stat)
  end subroutine

  subroutine launchfit_source_destroy(source)
    type(launchfit_source), intent(inout) :: source
    call c_source_destroy(source%handle)
    source%handle = c_null_ptr
  end subroutine

  subroutine launchfit_source_tune(source, service, items, journal, worker, stat)
    type(launchfit_source), intent(in) :: source
    type(launchfit_service), intent(in) :: service
    integer(c_int64_t), intent(in), optional :: items(:)
    character(*), intent(in), optional :: journal, worker
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable :: c_journal_text, c_worker_text
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call set_c_text(c_journal_text, journal)
    call set_c_text(c_worker_text, worker)
    call check(c_source_tune(source%handle, service%handle, n(1), n(2), n(3), c_journal_text, &
      c_worker_text), stat)
  end subroutine

  subroutine launchfit_source_compile(source, service, compiled, items, stat)
    type(launchfit_source), intent(in) :: source
    type(launchfit_service), intent(in) :: service
    type(launchfit_compiled), intent(out) :: compiled
    integer(c_int64_t), intent(in), optional :: items(:)
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call check(c_source_compile(source%handle, service%handle, n(1), n(2), n(3), compiled%handle), &
      stat)
  end subroutine

  subroutine launchfit_compiled_destroy(compiled)
    type(launchfit_compiled), intent(inout) :: compiled
    call c_compiled_destroy(compiled%handle)
    compiled%handle = c_null_ptr
  end subroutine

  subroutine launchfit_compiled_variant(compiled, position, variant, stat)
    type(launchfit_compiled), intent(in) :: compiled
    integer, intent(in) :: position
    type(launchfit_variant), intent(out) :: variant
    integer, intent(out), optional :: stat
    call check(c_compiled_variant(compiled%handle, int(position, c_size_t), variant%handle), stat)
  end subroutine

  subroutine launchfit_compiled_launch(compiled, position, arguments, bytes, stream, stat)
    type(launchfit_compiled), intent(in) :: compiled
    integer, intent(in) :: position
    type(c_ptr), intent(in) :: arguments(:)
    integer(c_size_t), intent(in) :: bytes(size(arguments))
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_compiled_launch(compiled%handle, int(position, c_size_t), or_null(stream), &
      arguments, bytes, size(arguments, kind=c_size_t)), stat)
  end subroutine

  subroutine launchfit_compiled_set_constant(compiled, name, data, bytes, stream, stat)
    type(launchfit_compiled), intent(in) :: compiled
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: data
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_compiled_set_constant(compiled%handle, or_null(stream), c_text(name), data, &
      bytes), stat)
  end subroutine

  ! ---- The kernel families ----

  subroutine launchfit_transpose(service, items, element_bytes, permutation, input, output, &
    stream, stat)
    type(launchfit_service), intent(in) :: service
    integer(c_int64_t), intent(in) :: items(:)
    integer, intent(in) :: element_bytes, permutation
    type(c_ptr), intent(in) :: input, output
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call check(c_transpose(service%handle, n(1), n(2), n(3), int(element_bytes, c_int), &
      int(permutation, c_int), input, output, or_null(stream)), stat)
  end subroutine

  subroutine launchfit_helmholtz(service, lx, elements, w, u, dx, dy, dz, h1, g11, g22, g33, g12, &
    g13, g23, stream, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: lx, elements
    type(c_ptr), intent(in) :: w, u, dx, dy, dz, h1, g11, g22, g33, g12, g13, g23
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_helmholtz(service%handle, int(lx, c_int), int(elements, c_int64_t), w, u, dx, dy, &
      dz, h1, g11, g22, g33, g12, g13, g23, or_null(stream)), stat)
  end subroutine

  subroutine launchfit_helmholtz_fp32(service, lx, elements, w, u, dx, dy, dz, h1, g11, g22, g33, &
    g12, g13, g23, stream, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: lx, elements
    type(c_ptr), intent(in) :: w, u, dx, dy, dz, h1, g11, g22, g33, g12, g13, g23
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_helmholtz_fp32(service%handle, int(lx, c_int), int(elements, c_int64_t), w, u, &
      dx, dy, dz, h1, g11, g22, g33, g12, g13, g23, or_null(stream)), stat)
  end subroutine

  subroutine launchfit_smm(service, m, n, k, triples, count, a, b, c, stream, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: m, n, k, count
    type(c_ptr), intent(in) :: triples, a, b, c
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call check(c_smm(service%handle, int(m, c_int), int(n, c_int), int(k, c_int), triples, &
      int(count, c_int), a, b, c, or_null(stream)), stat)
  end subroutine

  subroutine launchfit_tune_transpose(service, items, element_bytes, permutation, stat)
    type(launchfit_service), intent(in) :: service
    integer(c_int64_t), intent(in) :: items(:)
    integer, intent(in) :: element_bytes, permutation
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: n(3)
    n = extents_of(items)
    call check(c_tune_transpose(service%handle, n(1), n(2), n(3), int(element_bytes, c_int), &
      int(permutation, c_int)), stat)
  end subroutine

  subroutine launchfit_tune_helmholtz(service, lx, elements, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: lx, elements
    integer, intent(out), optional :: stat
    call check(c_tune_helmholtz(service%handle, int(lx, c_int), int(elements, c_int64_t)), stat)
  end subroutine

  subroutine launchfit_tune_helmholtz_fp32(service, lx, elements, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: lx, elements
    integer, intent(out), optional :: stat
    call check(c_tune_helmholtz_fp32(service%handle, int(lx, c_int), int(elements, c_int64_t)), &
      stat)
  end subroutine

  subroutine launchfit_tune_smm(service, m, n, k, stat)
    type(launchfit_service), intent(in) :: service
    integer, intent(in) :: m, n, k
    integer, intent(out), optional :: stat
    call check(c_tune_smm(service%handle, int(m, c_int), int(n, c_int), int(k, c_int)), stat)
  end subroutine

end module
