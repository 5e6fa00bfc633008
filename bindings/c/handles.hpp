#pragma once

#include <string>

#include <launchfit/launchfit.h>
#include <launchfit/kernels.hpp>
#include <launchfit/service.hpp>

// What the files of the C interface share.

struct launchfit_service {
  explicit launchfit_service(launchfit::Options options) : service(std::move(options)) {}

  launchfit::Service service;
  launchfit::KernelLibrary library{service};
};

namespace launchfit::detail::inline bindings {

/// Call it while an exception is being handled. It sets the last error's text.
launchfit_status status_of_exception() noexcept;

template <typename Body>
launchfit_status status_of(const Body& body) noexcept {
  try {
    body();
    return LAUNCHFIT_OK;
  } catch (...) {
    return status_of_exception();
  }
}

[[noreturn]] void refuse_null(const char* name);

/// Throws ArgumentError if it is null.
template <typename T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

inline std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

/// Gives the caller a copy, for `launchfit_free`.
void return_text(const std::string& text, char** result);

inline CallerRuntime runtime_of(const launchfit_runtime& runtime) {
  return {runtime.get_kernel, runtime.peek_at_last_error, runtime.get_last_error};
}

static_assert(LAUNCHFIT_ANY_SIZE == unspecified_size);
static_assert(LAUNCHFIT_ORIGIN_PROGRAM == static_cast<int>(Origin::Program));

inline launchfit_launch to_c(const Launch& launch) {
  return {{launch.grid_x, launch.grid_y, launch.grid_z},
          {launch.block_x, launch.block_y, launch.block_z},
          launch.shared_bytes,
          static_cast<launchfit_origin>(launch.origin)};
}

inline const launchfit_variant* to_c(const Variant& variant) {
  return reinterpret_cast<const launchfit_variant*>(&variant);
}

}  // namespace launchfit::detail::inline bindings
