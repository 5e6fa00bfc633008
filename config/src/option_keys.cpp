#include "config/src/option_keys.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <set>

#include <launchfit/errors.hpp>
#include "support/text.hpp"

namespace launchfit::detail::inline config {
namespace {

[[noreturn]] void refuse(const Setting& setting, std::string_view expected) {
  std::string found = "nothing";
  if (!setting.pairs.empty()) found = "a mapping";
  if (!setting.items.empty()) {
    found = setting.items.size() == 1 ? in_quotes(setting.items[0]) : "a list";
  }
  throw InputError(fmt::format("{}: expected {}, found {}", setting.place, expected, found));
}

const std::string& single(const Setting& setting, std::string_view expected) {
  if (setting.items.size() != 1 || trimmed(setting.items[0]).empty()) refuse(setting, expected);
  return setting.items[0];
}

std::filesystem::path resolved(const std::string& path, const Setting& setting) {
  const char* const home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return setting.folder / path;
}

/// Nothing unless `word` is a number in the range, followed by `unit` or by nothing.
std::optional<double> number_in(const std::string& word, int least, int most,
                                std::string_view unit) {
  double number = -1;
  const char* const end = word.data() + word.size();
  const std::string_view rest = trimmed({std::from_chars(word.data(), end, number).ptr, end});
  const bool in_range = number >= least && number <= most;
  if (!in_range || !(rest.empty() || rest == unit)) return std::nullopt;
  return number;
}

std::optional<int> whole_number(const std::string& word, int least, int most,
                                std::string_view unit = "") {
  const std::optional<double> number = number_in(word, least, most, unit);
  if (!number || std::trunc(*number) != *number) return std::nullopt;
  return static_cast<int>(*number);
}

void convert(const Setting& setting, double& percentage) {
  constexpr std::string_view expected = "a percentage from 0 to 100";
  const std::optional<double> number = number_in(folded(single(setting, expected)), 0, 100, "%");
  if (!number) refuse(setting, expected);
  percentage = *number;
}

void convert(const Setting& setting, bool& value) { value = flag_of(setting); }

void convert(const Setting& setting, std::filesystem::path& value) {
  value = resolved(single(setting, "one path"), setting);
}

void convert(const Setting& setting, Paths& value) {
  if (!setting.pairs.empty()) refuse(setting, "a path or a list of paths");
  value.clear();
  for (const std::string& item : setting.items) {
    if (!item.empty()) value.push_back(resolved(item, setting));
  }
}

void convert(const Setting& setting, Usage& value) {
  constexpr std::string_view expected = "activity, nvml or a whole percentage from 0 to 100";
  const std::string word = folded(single(setting, expected));
  if (word == "activity" || word == "nvml") {
    value = word == "nvml" ? UsageSource::Nvml : UsageSource::Activity;
    return;
  }
  const std::optional<int> percent = whole_number(word, 0, 100, "%");
  if (!percent) refuse(setting, expected);
  value = *percent;
}

void convert(const Setting& setting, LogLevel& value) {
  constexpr std::string_view expected = "info, warning, error or off";
  const std::map<std::string, LogLevel> levels{{"info", LogLevel::Info},
                                               {"warning", LogLevel::Warning},
                                               {"warn", LogLevel::Warning},
                                               {"error", LogLevel::Error},
                                               {"off", LogLevel::Off}};
  const auto level = levels.find(folded(single(setting, expected)));
  if (level == levels.end()) refuse(setting, expected);
  value = level->second;
}

void convert(const Setting& setting, Aliases& value) {
  constexpr std::string_view expected =
      "a mapping from a device's name to the name it borrows from";
  if (!setting.items.empty()) refuse(setting, expected);
  value.clear();
  std::set<std::string> seen;
  for (const auto& [device, lender] : setting.pairs) {
    if (trimmed(device).empty() || trimmed(lender).empty()) {
      throw InputError(fmt::format("{}: the alias of {} lacks a name; expected {}", setting.place,
                                   in_quotes(device), expected));
    }
    if (!seen.insert(folded(device)).second) {
      throw InputError(
          fmt::format("{}: {} has two aliases; keep one", setting.place, in_quotes(device)));
    }
    value[device] = lender;
  }
}

}  // namespace

bool flag_of(const Setting& setting) {
  constexpr std::string_view expected = "true or false (or yes/no, on/off, 1/0)";
  const std::string word = folded(single(setting, expected));
  if (word == "true" || word == "yes" || word == "y" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "n" || word == "off" || word == "0") return false;
  refuse(setting, expected);
}

int count_of(const Setting& setting, int least) {
  constexpr int most = std::numeric_limits<int>::max();
  const std::string expected = fmt::format("a whole number from {} to {}", least, most);
  const std::optional<int> count = whole_number(folded(single(setting, expected)), least, most);
  if (!count) refuse(setting, expected);
  return *count;
}

std::span<const OptionKey> option_keys() {
  static constexpr auto keys = std::to_array<OptionKey>({
      {"KernelSizeInput", "LAUNCHFIT_KERNEL_SIZE_INPUT", &Options::kernel_size_input},
      {"OutputSizes", "LAUNCHFIT_OUTPUT_SIZES", &Options::output_sizes},
      {"OutputFile", "LAUNCHFIT_OUTPUT_FILE", &Options::output_file},
      {"OverrideCooperativeGroups", "LAUNCHFIT_OVERRIDE_COOPERATIVE_GROUPS",
       &Options::override_cooperative_groups},
      {"Learn", "LAUNCHFIT_LEARN", &Options::learn},
      {"Usage", "LAUNCHFIT_USAGE", &Options::usage},
      {"Frozen", "LAUNCHFIT_FROZEN", &Options::frozen},
      {"Strict", "LAUNCHFIT_STRICT", &Options::strict},
      {"UseMinimalKernelSizes", "LAUNCHFIT_USE_MINIMAL_KERNEL_SIZES",
       &Options::use_minimal_kernel_sizes},
      {"DeviceAliases", "LAUNCHFIT_DEVICE_ALIASES", &Options::device_aliases},
      {"LogLevel", "LAUNCHFIT_LOG_LEVEL", &Options::log_level},
      {"KernelLimits", "LAUNCHFIT_KERNEL_LIMITS", &Options::kernel_limits},
      {"LearnBudget", "LAUNCHFIT_LEARN_BUDGET", &Options::learn_budget},
  });
  return keys;
}

void apply_setting(Options& options, const OptionKey& key, const Setting& setting) {
  const auto apply = [&]<typename Value>(Value Options::*member) {
    if constexpr (!std::is_same_v<Value, LimitsByKernel>) convert(setting, options.*member);
  };
  std::visit(apply, key.member);
}

}  // namespace launchfit::detail::inline config
