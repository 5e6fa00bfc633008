#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace launchfit::detail::inline support {

using Row = std::vector<std::string>;

/// Aligned columns, with no line end after the last row. Control characters show as `?`.
std::string format_table(const std::vector<Row>& rows);

/// As `256`, `32x8` or `8x8x4`.
std::string extent_text(std::int64_t x, std::int64_t y, std::int64_t z);

}  // namespace launchfit::detail::inline support
