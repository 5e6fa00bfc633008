#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "service/device/timing.hpp"

namespace launchfit::detail::inline service {

/// Measures the throughput of all streams while they all run one candidate.
///
/// Every thread is handed the same candidate for a turn. Once the launches from before the turn
/// have ended, a window opens on the GPU's timeline, and it closes when the candidate has run often
/// enough. The result is the time for which the GPU was busy, over all the work done in the window.
class ThroughputWindows {
 public:
  struct Result {
    std::size_t candidate = 0;
    /// The GPU's time per launch of the kernel, if all launches weighed as it does.
    double time_us = 0;
    double busy_us = 0;  ///< How long the GPU was busy in the window.
  };

  /// The fewest launches of the kernel that a window holds.
  static constexpr std::size_t least_launches = 24;

  /// What a launch is to the kernel that has the turn.
  enum class Role { OtherKernel, Candidate, OtherCandidate };

  /// Counts a launch, and gives the epoch that its record must come with.
  std::uint32_t note_launch();

  /// `weight` is the kernel's fixed worth as work. A launch that was not noted has no epoch.
  void add(const LaunchRecord& record, std::optional<std::uint32_t> epoch, Role role,
           double weight);

  void begin(std::size_t candidate);

  /// Drops the turn and any window that is still to be read.
  void abandon();

  /// Nothing between turns.
  [[nodiscard]] std::optional<std::size_t> candidate() const { return candidate_; }

  /// Call it after each batch. It ends the turn if that has been long enough, and gives the result
  /// of the turn before, once every launch that could lie in its window has arrived.
  std::optional<Result> advance();

 private:
  struct Run {
    LaunchRecord record;
    Role role;
    double weight;
    bool is_earlier;  ///< Launched before this turn.
  };
  struct Window {
    std::size_t candidate;
    int device;
    double weight;
    std::int64_t from_ns;
    std::int64_t to_ns;
  };

  void next_epoch();
  [[nodiscard]] std::optional<Window> full_window(std::size_t candidate) const;
  [[nodiscard]] Result read(const Window& window) const;

  std::optional<std::size_t> candidate_;
  std::optional<Window> unread_;
  std::vector<Run> runs_;
  std::uint32_t epoch_ = 0;
  std::int64_t awaited_ = 0;
  std::int64_t awaited_from_earlier_ = 0;
  std::int64_t arrived_ = 0;
};

}  // namespace launchfit::detail::inline service
