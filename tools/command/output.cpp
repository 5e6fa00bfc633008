#include "tools/command/output.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::tools {

void print_table(const std::vector<Row>& rows) { fmt::print("{}\n", format_table(rows)); }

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

}  // namespace launchfit::tools
