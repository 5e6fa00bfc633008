#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include <launchfit/errors.hpp>
#include "config/src/text.hpp"
#include "profiles/src/catalog.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {

ExitStatus lookup(const LookupArguments& arguments) {
  detail::Catalog catalog;
  for (const std::string& input : arguments.profiles) {
    catalog.read(
        input, [](const std::string& problem) { throw InputError(problem); },
        [](const std::string& finding) { print_message("warning", finding); });
  }
  const detail::DeviceKey device{.name = arguments.device, .sm_count = arguments.sm_count};
  if (!catalog.covers(device)) {
    throw Error(fmt::format("no entry is for {}, so it gets occupancy sizes; the profiles cover {}",
                            describe(device), catalog.describe_devices()));
  }
  const detail::Offers offers = catalog.offers({device, {}, arguments.tool, arguments.index});
  const detail::SizeClass size_class =
      arguments.items < 0 ? detail::any_size : detail::size_class_of(arguments.items);
  const detail::Band* const band = offers.best_at(arguments.usage, size_class);
  if (band == nullptr) {
    throw Error(fmt::format(
        "kernel {} of {} has no band for usage {} on {}, so it gets the occupancy "
        "size; `launchfit profile show` lists the bands",
        arguments.index, detail::in_quotes(arguments.tool), arguments.usage, describe(device)));
  }
  const Origin origin = origin_for(*band, band->origin, size_class);
  if (arguments.json) {
    print_json(to_json(band->sizes, origin));
  } else {
    fmt::print("{} ({})\n", detail::describe(band->sizes), to_string(origin));
  }
  return Done;
}

}  // namespace launchfit::tools
