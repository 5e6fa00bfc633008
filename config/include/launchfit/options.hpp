#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace launchfit {

/// The least important kind of message that is logged.
enum class LogLevel { Info, Warning, Error, Off };

/// Receives one message at a time, on any thread, the service's own included. Exceptions are
/// dropped.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

/// `Activity` counts this process's busy threads, and `Nvml` measures other processes' work.
enum class UsageSource { Activity, Nvml };

/// How the share of the GPU taken by other work is found: a source, or a fixed percentage.
using Usage = std::variant<UsageSource, int>;

/// What the `KernelLimits` option says about one kernel. It adds to the limits that the kernel was
/// registered with, and never lifts them. The limits mean what they do in `KernelLimits`.
struct ExtraLimits {
  int block_multiple = 1;  ///< Threads per block are a multiple of this.
  int max_block = 0;       ///< Most threads per block; 0 for no limit.
  /// Any value, 0 too, replaces the 1,024 blocks that learning allows a `CooperativeLaunch` kernel.
  std::optional<int> max_grid{};
  std::optional<bool> power_of_two_blocks{};  ///< False turns learning's default off.
  bool learn = true;                          ///< False takes the kernel out of learning.
};

/// The service's settings. Each YAML key is the member's name in PascalCase; docs/options.md
/// describes them. New members are only ever appended.
struct Options {
  std::vector<std::filesystem::path> kernel_size_input{};  ///< Profiles to serve. Later ones win.
  bool output_sizes = true;                                ///< Whether sizes are saved.
  std::filesystem::path output_file = "sizes.json";  ///< The profile that they are merged into.
  bool override_cooperative_groups = false;          ///< Makes `can_use_cooperative_groups` false.
  bool learn = false;                   ///< Improves sizes from the program's own launches.
  Usage usage = UsageSource::Activity;  ///< Picks the band that is served.
  bool frozen = false;  ///< The same answers at any load, with nothing learned or written.
  bool strict = false;  ///< Warnings about files and unknown kernels become exceptions.
  bool use_minimal_kernel_sizes = false;  ///< For `should_use_minimal_kernel_sizes`.
  /// From the name of a device in use to the name of the device whose entries it borrows.
  std::map<std::string, std::string> device_aliases{};
  LogLevel log_level = LogLevel::Warning;  ///< Less important messages are dropped.
  /// Replaces standard error as the place that messages go. Not a YAML key.
  LogSink log_sink{};
  /// Whether the service applies `LAUNCHFIT_*` variables on top of these values. Not a YAML key.
  bool use_environment = true;
  /// By `Tool[index]`, or by `Tool[*]` for all of a tool's kernels. Where both apply, both hold.
  std::map<std::string, ExtraLimits> kernel_limits{};
  /// The percentage of the job's time that learning may lose. 100 is no limit, and then even
  /// kernels that take next to no time are learned.
  double learn_budget = 3;
  /// The text of a profile, such as another process's `Service::profile()`. It is read as a last
  /// file of `kernel_size_input`. Not a YAML key.
  std::string profile{};
};

/// The defaults, then `file` if one is given, then the file that `LAUNCHFIT_CONFIG` names, then
/// the other `LAUNCHFIT_*` variables. The result has `use_environment` off, so what the caller
/// changes in it stays. Throws InputError.
Options load_options(const std::filesystem::path& file = {});

/// The defaults, and then the keys of this YAML text. Paths in it are relative to the working
/// folder. Throws InputError.
Options parse_options(std::string yaml);

}  // namespace launchfit
