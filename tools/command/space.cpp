#include <spdlog/fmt/fmt.h>

#include "support/clock.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tuning/problem/instance.hpp"
#include "tuning/search/search_run.hpp"
#include "tuning/space/explorer.hpp"

namespace launchfit::tools {

ExitStatus space(const SpaceArguments& arguments) {
  constexpr double most_seconds = 10;
  const Instance instance{
      std::make_shared<const Problem>(read_problem(arguments.problem, Reading::SpaceOnly)),
      problem_size(arguments.size)};
  const Space configurations = instance.space();
  const double until = steady_seconds() + most_seconds;
  const auto count = count_points(configurations.model(), [&] { return steady_seconds() > until; });

  std::vector<Row> rows{{"parameter", "count", "values"}};
  Json parameters = Json::object();
  for (const Axis& axis : configurations.model().axes) {
    rows.push_back({axis.name, std::to_string(axis.count), axis.describe_values()});
    parameters[axis.name] = axis.count;
  }
  if (arguments.json) {
    print_json({{"count", count ? Json(*count) : Json{}}, {"parameters", parameters}});
  } else {
    print_table(rows);
    if (count) fmt::print("\n{} valid configuration{}\n", *count, *count == 1 ? "" : "s");
  }
  if (!count)
    print_message("warning", arguments.problem +
                                 ": has too many configurations to count; it can still be tuned");
  if (count == std::uint64_t{0}) {
    try {
      std::ignore = configurations.list(1);
    } catch (const ArgumentError& cause) {
      print_message("warning", fmt::format("{}: {}", arguments.problem, cause.what()));
    }
  }
  return count.value_or(0) > 0 ? Done : No;
}

}  // namespace launchfit::tools
