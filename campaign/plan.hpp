#pragma once

#include <filesystem>
#include <set>

#include "tuning/problem/problem.hpp"
#include "tuning/space/part.hpp"

namespace launchfit::detail::inline campaign {

inline constexpr std::size_t max_tasks = 100'000;

/// A value for each of a target's axes.
using Shape = std::vector<std::int64_t>;

/// What all tasks of a campaign share. Paths are absolute.
struct Work {
  std::string family{};  ///< Or else a problem file.
  std::filesystem::path problem{};
  std::string gpu{};   ///< Its name in profiles; empty if the file gives none.
  StopRules budget{};  ///< For each task.
  std::optional<SearchKind> search{};
  int seed = 0;
  bool checks_outputs = true;
  bool flushes_l2 = false;
  double deadline_s = 10;
  double compile_deadline_s = 120;
  std::filesystem::path replay{};  ///< If there is one, the campaign is a rehearsal.
  double replay_seconds = 0;       ///< That each configuration is made to take.

  [[nodiscard]] bool is_rehearsal() const { return !replay.empty(); }

  /// The recorded results for one size.
  [[nodiscard]] std::filesystem::path replay_for(const std::string& size) const;
};

struct PlannedTask {
  std::string size{};  ///< The shape's name, as `5x5x8`.
  Shape shape{};
  Part part{};
  std::optional<std::uint64_t> candidates{};  ///< Nothing if they are too many to count.
  bool is_skipped = false;                    ///< The profile has it.

  /// A part may have to try the default configuration besides its own.
  [[nodiscard]] std::optional<std::uint64_t> most_tried() const {
    return candidates && part.count > 1 ? *candidates + 1 : candidates;
  }

  /// As `5x5x8`, or `5x5x8.2of4`. It is safe as a file's name.
  [[nodiscard]] std::string name() const;
};

struct Plan {
  std::string id{};  ///< Tells this campaign's jobs from others.
  std::string title{};
  Work work{};
  std::string target_digest{};
  std::string request_digest{};  ///< Of all in the campaign file that decides the tasks.
  std::string work_digest{};     ///< A task is done only under the digest that it ran with.
  std::filesystem::path profile{};
  std::set<std::string> outdated{};  ///< Entries of the profile that are not served: `mark_of`.
  std::vector<PlannedTask> tasks{};
};

}  // namespace launchfit::detail::inline campaign
