#pragma once

#include <string>
#include <vector>

namespace launchfit::detail {

/// A library loaded at run time. It is never unloaded, since the host may share it.
class SharedLibrary {
 public:
  /// Takes the first of `files` that loads. Throws DeviceError with `title` and `remedy`.
  SharedLibrary(std::string title, const std::vector<std::string>& files,
                const std::string& remedy);

  template <typename Function>
  void find(Function& function, const char* name) const {
    function = reinterpret_cast<Function>(address_of(name));
  }

  /// Throws DeviceError if there is no such function.
  template <typename Function>
  void need(Function& function, const char* name) const {
    find(function, name);
    if (function == nullptr) throw_too_old(name);
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;
  [[noreturn]] void throw_too_old(const char* missing) const;

  std::string title_;
  void* handle_ = nullptr;
};

/// Stops the module that holds this function from being unloaded, since it is called later.
void keep_loaded(void* entry_point);

}  // namespace launchfit::detail
