#pragma once

#include <unordered_map>

#include <launchfit/variant.hpp>
#include "tuning/problem/problem.hpp"
#include "tuning/space/model.hpp"

// The Python package hands a script's problem to the command as a YAML problem file with one more
// key, `script`. The two are of one release, so this is no stored format. The script's functions
// have been evaluated for each configuration, and the results are in a table.

namespace launchfit::detail::inline tuning {

class YamlValue;

inline constexpr const char* script_extension = ".launchfit-script";

struct Script {
  struct Sizes {
    Extent grid;
    int shared_bytes;
  };

  std::shared_ptr<const Table> configurations{};
  std::unordered_map<Point, Sizes, PointHash> sizes{};
  std::string digest{};  ///< Of the table.
  /// A command that judges the `outputs` together. It gets a `.npy` file for each.
  std::vector<std::string> verify{};
  std::vector<std::size_t> outputs{};

  /// `parameters` must be of the table.
  [[nodiscard]] const Sizes& sizes_of(const Problem& problem, const Parameters& parameters) const;
};

/// Completes a problem whose other keys have been read. Throws InputError.
void read_script(const YamlValue& value, Problem& problem);

}  // namespace launchfit::detail::inline tuning
