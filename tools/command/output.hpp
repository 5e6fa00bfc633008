#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include <launchfit/launch_configuration.hpp>

namespace launchfit::tools {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

/// To standard output, in aligned columns, with control characters made harmless.
void print_table(const std::vector<Row>& rows);

void print_json(const Json& value);

/// To standard error, as `launchfit: <kind>: <message>`.
void print_message(std::string_view kind, std::string_view message);

/// The six sizes and the origin.
Json to_json(const LaunchConfiguration& sizes, Origin origin);

/// As `264`, or `32x8` where y or z is not 1.
std::string extent_text(int x, int y, int z);

}  // namespace launchfit::tools
