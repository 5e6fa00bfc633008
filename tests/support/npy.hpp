#pragma once

#include <string>
#include <vector>

namespace launchfit::test {

/// What `numpy.save` writes for those values. `shape` is a Python tuple, by default of one axis.
template <typename T>
std::string npy_of(const std::vector<T>& values, const std::string& type, std::string shape = "",
                   const std::string& fortran_order = "False") {
  if (shape.empty()) shape = "(" + std::to_string(values.size()) + ",)";
  std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }";
  header.resize(117, ' ');
  return std::string{"\x93NUMPY\1\0\x76\0", 10} + header + "\n" +
         std::string{reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace launchfit::test
