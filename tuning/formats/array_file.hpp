#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <launchfit/checks.hpp>

namespace launchfit::detail::inline tuning {

/// Where an array's values lie in a file.
struct StoredValues {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::string description{};  ///< For a message, as `has 400 bytes`.
};

/// For a file of raw values, or one that `numpy.save` wrote. The latter must hold `type`, or
/// anything if that is not given. Throws InputError.
StoredValues locate_values(const std::filesystem::path& file,
                           const std::optional<ElementType>& type);

/// What comes before the values in a `.npy` file of one axis. NumPy must have the type.
std::string npy_header_for(const ElementType& type, std::size_t count);

}  // namespace launchfit::detail::inline tuning
