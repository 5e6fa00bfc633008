#include "gpu/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include <launchfit/errors.hpp>
#include "support/text.hpp"

namespace launchfit::detail::inline gpu {

SharedLibrary::SharedLibrary(std::string title, const std::string& file, const std::string& remedy,
                             const std::vector<std::filesystem::path>& folders)
    : title_(std::move(title)), handle_(::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  const std::string failure = ::dlerror();
  for (const std::filesystem::path& folder : folders) {
    handle_ = ::dlopen((folder / file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  throw DeviceError(fmt::format("no {} ({}); {}", title_, failure, remedy));
}

SharedLibrary::Symbol SharedLibrary::find(const char* name) const {
  return {::dlsym(handle_, name)};
}

SharedLibrary::Symbol SharedLibrary::need(const char* name) const {
  if (const Symbol symbol = find(name); symbol.address != nullptr) return symbol;
  throw DeviceError(fmt::format("the {} lacks {}; update it to CUDA 12 or later", title_, name));
}

std::vector<std::filesystem::path> toolkit_folders(std::initializer_list<const char*> folders) {
  std::vector<std::filesystem::path> roots;
  for (const char* variable : {"CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH"}) {
    if (const char* const root = ::secure_getenv(variable); root != nullptr && *root != '\0')
      roots.emplace_back(root);
  }
  roots.emplace_back("/usr/local/cuda");
  // The Python package lists NVIDIA's wheels there.
  if (const char* const wheels = ::secure_getenv("LAUNCHFIT_CUDA_WHEELS"))
    std::ranges::copy(split(wheels, ':'), std::back_inserter(roots));
  std::vector<std::filesystem::path> all;
  for (const std::filesystem::path& root : roots) {
    for (const char* folder : folders) all.push_back(root / folder);
  }
  return all;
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

}  // namespace launchfit::detail::inline gpu
