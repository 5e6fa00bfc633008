#pragma once

namespace launchfit::detail {

/// Entry points of the CUDA runtime that the registering code is linked to; null if it has none.
///
/// nvcc gives each shared library a private runtime, and only that copy knows the library's
/// kernel pointers. Registration therefore carries the way back to it.
struct CallerRuntime {
  int (*get_kernel)(void** kernel, const void* pointer) = nullptr;
  int (*peek_at_last_error)() = nullptr;
  int (*get_last_error)() = nullptr;
};

// With internal linkage, these bind in the module that includes this header, whatever else the
// process has loaded.
#ifdef __CUDACC__
static inline int module_get_kernel(void** kernel, const void* pointer) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(kernel), pointer);
}
static inline int module_peek_at_last_error() { return cudaPeekAtLastError(); }
static inline int module_get_last_error() { return cudaGetLastError(); }
#else
// Weak references need neither CUDA's headers nor its library.
static int module_get_kernel(void** kernel, const void* pointer)
    __attribute__((weakref("cudaGetKernel")));
static int module_peek_at_last_error() __attribute__((weakref("cudaPeekAtLastError")));
static int module_get_last_error() __attribute__((weakref("cudaGetLastError")));
#endif

/// Used as a default argument, so that it is evaluated in the caller's module.
static inline CallerRuntime this_module_runtime() {
  return {&module_get_kernel, &module_peek_at_last_error, &module_get_last_error};
}

}  // namespace launchfit::detail
