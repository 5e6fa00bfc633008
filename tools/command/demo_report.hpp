#pragma once

#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tools/demo/demo.hpp"

namespace launchfit::tools {

/// The kernels that an event takes. With a `timing`, their sizes are those that the GPU saw.
Json describe_kernels(const Service& service, const Crew::Timing* timing);

/// For people, from the report that `--json` prints.
void print_demo_report(const Json& report);

}  // namespace launchfit::tools
