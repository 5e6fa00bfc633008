#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace launchfit::detail::inline gpu {

/// A library loaded at run time. It is never unloaded, since the host may share it.
class SharedLibrary {
 public:
  /// Converts to any function pointer, so that a table names each function's type once.
  struct Symbol {
    void* address;

    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  /// Asks the loader for `file`, and then looks in `folders`. Throws DeviceError with `title` and
  /// `remedy`.
  SharedLibrary(std::string title, const std::string& file, const std::string& remedy,
                const std::vector<std::filesystem::path>& folders = {});

  /// Null if there is no such function.
  [[nodiscard]] Symbol find(const char* name) const;

  /// Throws DeviceError if there is no such function.
  [[nodiscard]] Symbol need(const char* name) const;

 private:
  std::string title_;
  void* handle_ = nullptr;
};

/// Each of `folders` within each place where a CUDA Toolkit may be: `CUDAToolkit_ROOT`,
/// `CUDA_HOME`, `CUDA_PATH` and /usr/local/cuda.
std::vector<std::filesystem::path> toolkit_folders(std::initializer_list<const char*> folders);

/// Stops the module that holds this function from being unloaded, since it is called later.
void keep_loaded(void* entry_point);

}  // namespace launchfit::detail::inline gpu
