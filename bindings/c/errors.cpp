#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <launchfit/version.hpp>
#include "bindings/c/handles.hpp"

namespace launchfit::detail::inline bindings {
namespace {

/// Of a fixed size, so that reporting an error cannot fail.
thread_local std::array<char, 4096> last_error{};

launchfit_status status_for(const std::exception* error) {
  if (dynamic_cast<const ArgumentError*>(error) != nullptr) return LAUNCHFIT_ERROR_ARGUMENT;
  if (dynamic_cast<const UnknownKernelError*>(error) != nullptr)
    return LAUNCHFIT_ERROR_UNKNOWN_KERNEL;
  if (dynamic_cast<const LaunchLimitError*>(error) != nullptr) return LAUNCHFIT_ERROR_LAUNCH_LIMIT;
  if (dynamic_cast<const InputError*>(error) != nullptr) return LAUNCHFIT_ERROR_INPUT;
  if (dynamic_cast<const SaveError*>(error) != nullptr) return LAUNCHFIT_ERROR_SAVE;
  if (dynamic_cast<const TuningError*>(error) != nullptr) return LAUNCHFIT_ERROR_TUNING;
  if (dynamic_cast<const ForkError*>(error) != nullptr) return LAUNCHFIT_ERROR_FORK;
  if (dynamic_cast<const DeviceError*>(error) != nullptr) return LAUNCHFIT_ERROR_DEVICE;
  if (dynamic_cast<const std::bad_alloc*>(error) != nullptr) return LAUNCHFIT_ERROR_MEMORY;
  return LAUNCHFIT_ERROR_OTHER;
}

}  // namespace

launchfit_status status_of_exception() noexcept try { throw; } catch (const std::exception& error) {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return status_for(&error);
} catch (...) {
  std::snprintf(last_error.data(), last_error.size(), "a callback threw an exception");
  return LAUNCHFIT_ERROR_OTHER;
}

void refuse_null(const char* name) {
  throw ArgumentError(std::string{"the argument \""} + name + "\" is NULL; pass a valid one");
}

void return_text(const std::string& text, char** result) {
  not_null(result, "text");
  char* const copy = ::strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc{};
  *result = copy;
}

}  // namespace launchfit::detail::inline bindings

const char* launchfit_version() { return LAUNCHFIT_VERSION_STRING; }
const char* launchfit_last_error() { return launchfit::detail::last_error.data(); }
void launchfit_free(char* text) { std::free(text); }
