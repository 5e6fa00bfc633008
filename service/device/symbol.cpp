#include <cxxabi.h>

#include <cstdlib>

#include "service/device/platform.hpp"

namespace launchfit::detail::inline service {

std::string stable_symbol(const std::string& mangled) {
  // nvcc puts a hash of the source's path into anonymous namespaces, which demangling drops, and
  // with separate compilation also in front of the names of static kernels.
  const bool prefixed = mangled.starts_with("__nv_static_");
  const std::size_t start = prefixed ? mangled.rfind("__Z") + 1 : 0;
  if (mangled.compare(start, 2, "_Z") != 0) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> readable{
      abi::__cxa_demangle(mangled.c_str() + start, nullptr, nullptr, nullptr), &std::free};
  return readable ? readable.get() : mangled;
}

}  // namespace launchfit::detail::inline service
