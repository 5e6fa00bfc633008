#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "support/clock.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tuning/problem/instance.hpp"
#include "tuning/search/search_run.hpp"
#include "tuning/space/explorer.hpp"

namespace launchfit::tools {

ExitStatus space(const SpaceArguments& arguments) {
  constexpr double most_seconds = 10;
  const detail::Instance instance{std::make_shared<const detail::Problem>(
                                      read_problem(arguments.problem, detail::Reading::SpaceOnly)),
                                  problem_size(arguments.size)};
  const Space configurations = instance.space();
  const double until = detail::steady_seconds() + most_seconds;
  const auto count = detail::count_points(configurations.model(),
                                          [&] { return detail::steady_seconds() > until; });

  std::vector<Row> rows{{"parameter", "count", "values"}};
  Json parameters = Json::object();
  for (const detail::Axis& axis : configurations.model().axes) {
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
