#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <launchfit/variant.hpp>
#include "support/table.hpp"
#include "tools/command/commands.hpp"
#include "tuning/formats/json_output.hpp"

namespace launchfit::tools {

using detail::to_json;

/// To standard output, in aligned columns, with control characters made harmless.
void print_table(const std::vector<Row>& rows);

void print_json(const Json& value);

/// To standard error, as `launchfit: <kind>: <message>`.
void print_message(std::string_view kind, std::string_view message);

/// The six sizes and the origin.
Json to_json(const LaunchConfiguration& sizes, Origin origin);

}  // namespace launchfit::tools
