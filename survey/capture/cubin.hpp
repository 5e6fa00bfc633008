#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace launchfit::detail::inline survey {

struct CubinSymbols {
  std::set<std::string, std::less<>> functions{};
  /// `__device__` and `__constant__`, without string literals and tables of virtual functions.
  std::vector<std::string> variables{};
};

/// Throws std::out_of_range if it is not a whole ELF file.
CubinSymbols read_cubin_symbols(std::string_view cubin);

}  // namespace launchfit::detail::inline survey
