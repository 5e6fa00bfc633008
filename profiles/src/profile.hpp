#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <launchfit/problem_size.hpp>
#include <launchfit/variant.hpp>

namespace launchfit::detail::inline profiles {

inline constexpr int format_version = 1;
inline constexpr int max_usage = 100;
inline constexpr int unknown_usage = max_usage + 1;  ///< Only a band for 0 to 100 covers it.
inline constexpr int max_kernel_index = 999'999;
inline constexpr std::size_t max_parameters = 256;
inline constexpr std::size_t max_profile_mebibytes = 128;

/// Class k holds the problems of 2^k items up to, but not including, twice that.
using SizeClass = std::int16_t;
inline constexpr SizeClass any_size = -1;
inline constexpr SizeClass max_size_class = 62;

/// An empty problem is in class 0.
constexpr SizeClass size_class_of(std::int64_t items) {
  const auto count = static_cast<std::uint64_t>(std::max<std::int64_t>(items, 1));
  return static_cast<SizeClass>(std::bit_width(count) - 1);
}

/// Keys that this release does not know, sorted, each with its value as JSON text. Nearly always
/// empty, and then this container takes the least room.
using UnknownKeys = std::forward_list<std::pair<std::string, std::string>>;

/// The sizes for one inclusive range of usage percentages.
struct Band {
  int usage_start = 0;
  int usage_end = max_usage;
  LaunchConfiguration sizes{};
  Origin origin = Origin::File;
  bool stamped = false;  ///< Launchfit wrote these sizes under this origin, and nobody edited them.
  std::optional<double> time_us{};
  std::string fingerprint{};  ///< The kernel's resources when the band was made; may be empty.
  UnknownKeys unknown{};
  SizeClass size_class = any_size;
  bool is_copy = false;     ///< From one of a run's inputs, on its way to the output. Never stored.
  bool supersedes = false;  ///< The learned band that it meets has been found wrong. Never stored.
  bool provisional = false;  ///< A learned size that leads a search which has not ended.
  float gain = 0;            ///< The starting size's time over `time_us`; 0 where unknown.
  /// The `hash_of` a learned size that failed a check here, so that no copy of it returns; or 0.
  std::uint32_t withdrawn = 0;

  [[nodiscard]] bool covers(int usage) const {
    if (usage == unknown_usage) return usage_start == 0 && usage_end == max_usage;
    return usage_start <= usage && usage <= usage_end;
  }
  bool operator==(const Band&) const = default;
};

struct KernelRecord {
  std::vector<Band> bands{};  ///< Those for any size come first.
  std::string symbol{};       ///< Empty where unknown.
  std::optional<bool> used{};
  int block_hint = 0;
  int grid_hint = 0;
  UnknownKeys unknown{};

  bool operator==(const KernelRecord&) const = default;
};

/// What each output was checked against, by its name.
using OutputChecks = std::map<std::string, std::string>;

/// Parameters and their geometry, for one problem size and range of usage.
struct TunedVariant {
  int index = 0;
  ProblemSize size{};
  int usage_start = 0;
  int usage_end = max_usage;
  std::string pins{};  ///< What the search was narrowed by. It serves only the same pins.
  Parameters parameters{};
  std::optional<Geometry> geometry{};  ///< Without its kernel.
  Origin origin = Origin::File;
  bool stamped = false;
  std::optional<double> time_us{};
  std::optional<double> error{};  ///< Nothing if the output was not checked.
  std::string fingerprint{};      ///< Of the space, the tolerances and the user's version.
  std::string resources{};        ///< The kernel's, as in a band's fingerprint.
  UnknownKeys unknown{};
  std::string cut_short{};  ///< Why its search ended before any stop rule; else empty.
  bool supersedes = false;  ///< The one it would replace is of no use any more. Never stored.
  float gain = 0;           ///< The default configuration's time over `time_us`; 0 where unknown.
  OutputChecks checks{};
  bool is_cold = false;     ///< L2 was flushed before each timed launch.
  std::string objective{};  ///< What it was the best for. Empty for the least time at its own size.
  double cost = 0;          ///< By that objective, where less is better. 0 where unknown.
  std::vector<std::string> options{};  ///< The compiler's, as far as they depend on the parameters.

  /// Of what is stored.
  bool operator==(const TunedVariant& other) const;
};

/// What tells one kind of GPU from another. Files from elsewhere give only the name.
struct DeviceKey {
  std::string name{};
  std::string capability{};  ///< As "9.0"; empty where unknown.
  int sm_count = 0;          ///< 0 where unknown.

  bool operator==(const DeviceKey&) const = default;
};

/// One tool's kernels on one kind of GPU.
struct Entry {
  DeviceKey device{};
  std::string tool{};
  std::vector<KernelRecord> kernels{};
  UnknownKeys unknown{};
  std::vector<TunedVariant> variants{};

  bool operator==(const Entry&) const = default;
};

using Profile = std::vector<Entry>;

/// Names match but for case and spacing, and the details agree wherever both keys give them.
bool same_device(const DeviceKey& a, const DeviceKey& b);

bool is_measured(Origin origin);

/// To the four digits that a profile holds. 0 unless both are times.
float gain_of(double starting_us, double time_us);

/// Which of two bands that cover one percentage counts: the higher rank.
int rank(Origin origin);

/// As `"Tesla T4" (40 SMs)`.
std::string describe(const DeviceKey& device);

/// As `grid 264x1x1, block 512x1x1`.
std::string describe(const LaunchConfiguration& sizes);

/// As `1024 to 2047 items`.
std::string describe_size_class(SizeClass size_class);

/// Where a file has band `band` of its entry's kernel `kernel`, as `kernels[1][0]`.
std::string band_path(const Entry& entry, std::size_t kernel, std::size_t band);

/// As `entry 2 ("Clustering" on "Tesla T4")`. `position` counts from 0, the text from 1.
std::string describe(const Entry& entry, std::size_t position);

/// The same on every machine and in every release.
std::uint32_t hash_of(const LaunchConfiguration& sizes);

/// Whether `later` records that `band` was withdrawn.
bool withdraws(const Band& later, const Band& band);

/// Written beside a band's sizes, so that a reader can tell whether someone has edited them.
std::string stamp_of(const Band& band);

}  // namespace launchfit::detail::inline profiles
