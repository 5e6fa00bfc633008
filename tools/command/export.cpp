#include <spdlog/fmt/fmt.h>

#include <map>

#include "profiles/src/profile_format.hpp"
#include "profiles/src/variants.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tuning/formats/tuned_header.hpp"

namespace launchfit::tools {
namespace {

/// As 90 for `sm_90`; 0 if the entry does not say.
int architecture_number(const Entry& entry) {
  return static_cast<int>(
      std::strtol(with_replaced(entry.device.capability, ".", "").c_str(), nullptr, 10));
}

/// Usage is unknown when a program is built, so those for an idle GPU count.
bool is_chosen(const ExportArguments& arguments, const Entry& entry, const TunedVariant& variant) {
  return variant.pins.empty() && variant.usage_start == 0 &&
         (arguments.tool.empty() || entry.tool == arguments.tool) &&
         (arguments.index < 0 || variant.index == arguments.index) &&
         (arguments.device.empty() || same_device({arguments.device}, entry.device)) &&
         (arguments.architecture.empty() ||
          arguments.architecture.substr(0, arguments.architecture.find_first_of("af")) ==
              fmt::format("sm_{}", architecture_number(entry))) &&
         (arguments.size.empty() || is_for_size(variant, problem_size(arguments.size)));
}

std::vector<ExportedWinner> winners_in(const ExportArguments& arguments) {
  std::map<std::tuple<std::string, int, int, std::int64_t, std::int64_t, std::int64_t>,
           ExportedWinner>
      by_slot;
  for (const std::string& file : arguments.profiles) {
    for (const Entry& entry : read_profile(file)) {
      const int architecture = architecture_number(entry);
      for (const TunedVariant& variant : entry.variants) {
        if (!is_chosen(arguments, entry, variant)) continue;
        if (architecture == 0) {
          throw InputError(fmt::format(
              R"({}: the entry of {} for {} has no "compute_capability"; add it, as "9.0")", file,
              in_quotes(entry.tool), in_quotes(entry.device.name)));
        }
        ExportedWinner& slot = by_slot[{entry.tool, variant.index, architecture, variant.size.x,
                                        variant.size.y, variant.size.z}];
        if (!slot.gpu.empty() && slot.gpu != entry.device.name &&
            slot.parameters != variant.parameters) {
          print_message("warning", fmt::format("{}: {} and {} are both sm_{}, and the second's "
                                               "winner is used; choose with --device",
                                               in_quotes(entry.tool), in_quotes(slot.gpu),
                                               in_quotes(entry.device.name), architecture));
        }
        slot = {entry.tool,   variant.index,      architecture,   entry.device.name,
                variant.size, variant.parameters, variant.options};
      }
    }
  }
  std::vector<ExportedWinner> winners;
  winners.reserve(by_slot.size());
  for (const auto& [slot, winner] : by_slot) winners.push_back(winner);
  return winners;
}

void write_output(const ExportArguments& arguments, const std::string& text) {
  if (arguments.output.empty()) {
    fmt::print("{}", text);
    return;
  }
  for (const std::string& profile : arguments.profiles) {
    if (std::error_code missing; std::filesystem::equivalent(profile, arguments.output, missing))
      throw InputError(arguments.output + ": is a profile that is read; name another output");
  }
  try {
    replace_file(link_target(arguments.output), text);
  } catch (const std::system_error& error) {
    throw SaveError(fmt::format("{}: cannot be written ({}); name another output", arguments.output,
                                error.code().message()));
  }
}

}  // namespace

ExitStatus export_parameters(const ExportArguments& arguments) {
  const std::vector<ExportedWinner> winners = winners_in(arguments);
  if (winners.empty())
    throw Error(
        "no tuned variant matches; `launchfit profile show` lists those that a profile has");
  const auto is_like_first = [&](const ExportedWinner& winner) {
    return winner.parameters == winners.front().parameters;
  };
  if (arguments.flags && !std::ranges::all_of(winners, is_like_first)) {
    throw InputError(fmt::format(
        "--flags: {} unlike winners match; choose one with --tool, --index, --arch and --size",
        winners.size()));
  }
  write_output(arguments,
               arguments.flags ? compiler_flags(winners.front()) + "\n" : tuned_header(winners));
  return Done;
}

}  // namespace launchfit::tools
