#include "service/device/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <spdlog/fmt/fmt.h>

#include <atomic>

#include <launchfit/errors.hpp>

namespace launchfit::detail {

SharedLibrary::SharedLibrary(std::string title, const std::vector<std::string>& files,
                             const std::string& remedy)
    : title_(std::move(title)) {
  std::string first_failure;
  for (const std::string& file : files) {
    handle_ = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_failure.empty()) first_failure = ::dlerror();
  }
  throw DeviceError(fmt::format("no {} ({}); {}", title_, first_failure, remedy));
}

void* SharedLibrary::address_of(const char* name) const { return ::dlsym(handle_, name); }

void SharedLibrary::throw_too_old(const char* missing) const {
  throw DeviceError(fmt::format("the {} lacks {}; update it to CUDA 12 or later", title_, missing));
}

void keep_loaded(void* entry_point) {
  // The loader's search is slow, and a module tends to register many kernels in a row.
  static std::atomic<void*> last{nullptr};
  if (entry_point == nullptr || last.exchange(entry_point) == entry_point) return;

  Dl_info info{};
  link_map* module = nullptr;
  if (::dladdr1(entry_point, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0)
    return;
  if (void* const handle = ::dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
    ::dlclose(handle);
  }
}

}  // namespace launchfit::detail
