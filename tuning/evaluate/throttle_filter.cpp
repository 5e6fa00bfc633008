#include "tuning/evaluate/throttle_filter.hpp"

#include <algorithm>
#include <thread>

namespace launchfit::detail::inline tuning {
namespace {

/// Of the normal clock. NVBench draws the same line.
constexpr double least_clock_share = 0.75;
constexpr int most_discarded = 4;
constexpr std::chrono::milliseconds first_pause{10};

}  // namespace

double ThrottleFilter::sample(const std::function<double()>& measure) {
  double highest_share = 0;
  for (int discarded = 0;; ++discarded) {
    const double value = measure();
    highest_share = std::max(highest_share, clock_share_());
    if (highest_share >= least_clock_share * normal_share_) return value;
    if (discarded == most_discarded) {
      normal_share_ = highest_share;
      notice_ =
          "the GPU's clock stays under three quarters of its highest, so times are taken at a "
          "throttled clock; nvidia-smi -q -d PERFORMANCE says why";
      return value;
    }
    std::this_thread::sleep_for(first_pause * (1 << discarded));
  }
}

}  // namespace launchfit::detail::inline tuning
