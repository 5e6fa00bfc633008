#include "tools/command/output.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <nlohmann/json.hpp>

namespace launchfit::tools {

void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", row[i], widths[i] + 2);
    std::ranges::replace_if(
        line, [](unsigned char letter) { return letter < ' '; }, '?');
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_json(const Json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_message(std::string_view kind, std::string_view message) {
  fmt::print(stderr, "launchfit: {}: {}\n", kind, message);
}

Json to_json(const LaunchConfiguration& sizes, Origin origin) {
  return {{"grid_x", sizes.grid_x},     {"grid_y", sizes.grid_y},   {"grid_z", sizes.grid_z},
          {"block_x", sizes.block_x},   {"block_y", sizes.block_y}, {"block_z", sizes.block_z},
          {"origin", to_string(origin)}};
}

std::string extent_text(int x, int y, int z) {
  if (z != 1) return fmt::format("{}x{}x{}", x, y, z);
  return y != 1 ? fmt::format("{}x{}", x, y) : std::to_string(x);
}

}  // namespace launchfit::tools
