#include "support/table.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include "support/join.hpp"

namespace launchfit::detail::inline support {

std::string format_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", row[i], widths[i] + 2);
    std::ranges::replace_if(
        line, [](unsigned char letter) { return letter < ' '; }, '?');
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string extent_text(std::int64_t x, std::int64_t y, std::int64_t z) {
  if (z != 1) return fmt::format("{}x{}x{}", x, y, z);
  return y != 1 ? fmt::format("{}x{}", x, y) : std::to_string(x);
}

}  // namespace launchfit::detail::inline support
