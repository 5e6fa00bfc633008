#pragma once

#include <algorithm>
#include <vector>

#include "survey/capture/trace.hpp"

namespace launchfit::detail::inline survey {

inline constexpr std::size_t most_captures_of_a_kernel = 6;

/// Chooses which launches of one kernel to capture. It prefers those that are unlike the earlier
/// ones, since a first launch is often small or has little to do.
class CaptureSchedule {
 public:
  struct Shape {
    const void* function = nullptr;  ///< One symbol may stand for code in several modules.
    LaunchConfiguration sizes{};

    bool operator==(const Shape&) const = default;
  };

  /// Counts a launch, and says whether to try to capture it.
  bool wants(const Shape& shape) {
    ++launches_;
    const std::size_t count = captured_.size();
    if (count >= most_captures_of_a_kernel || failures_ >= most_failures) return false;
    if (count == 0) return std::has_single_bit(launches_);
    const auto all = [&](const auto& test) { return std::ranges::all_of(captured_, test); };
    const bool is_far_larger = all([&](const Shape& other) {
      return all_threads_of(shape.sizes) > 2 * all_threads_of(other.sizes);
    });
    const bool is_other_code =
        all([&](const Shape& other) { return other.function != shape.function; });
    const bool is_unlike = all([&](const Shape& other) { return other != shape; });
    const bool may_have_other_data = launches_ == 2 || launches_ == 16 || launches_ == 256;
    return is_far_larger || (is_other_code && count < 5) || (may_have_other_data && count < 4) ||
           (is_unlike && count < 3);
  }

  void note_capture(const Shape& shape) { captured_.push_back(shape); }
  void note_failure() { ++failures_; }
  void stop() { failures_ = most_failures; }

 private:
  static constexpr int most_failures = 4;

  std::uint64_t launches_ = 0;
  int failures_ = 0;
  std::vector<Shape> captured_;
};

}  // namespace launchfit::detail::inline survey
