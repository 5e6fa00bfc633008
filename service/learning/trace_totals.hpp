#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "service/device/timing.hpp"

namespace launchfit::detail::inline service {

inline double duration_us(const LaunchRecord& record) {
  return 1e-3 * static_cast<double>(record.end_ns - record.start_ns);
}

/// Sums over every launch that was timed, whether or not its kernel is registered.
class TraceTotals {
 public:
  /// The durations of one GPU's launches, and the time in which any of them ran.
  struct Load {
    double time_us = 0;
    double busy_us = 0;
  };

  void add(std::span<const LaunchRecord> records);

  /// Timing has stopped, so the pause before the next launch is not of its making.
  void interrupt() { devices_.clear(); }

  [[nodiscard]] Load load(int device) const;
  [[nodiscard]] std::size_t kernel_count() const { return kernels_.size(); }

  /// The kernel's part of all the time that was traced, from 0 to 1.
  [[nodiscard]] double share(KernelId kernel) const;

  /// A fixed worth for one launch of the kernel. Any would do where kernels come in fixed
  /// proportions. Elsewhere, these keep many tiny kernels from counting for more than their time.
  [[nodiscard]] double weight(KernelId kernel) const;

  /// An estimate of the time that timing has cost the job. It adds about 2 us to a launch on the
  /// host, which delays the job only as far as the GPU then stands idle.
  [[nodiscard]] double overhead_us() const { return overhead_us_; }

 private:
  struct KernelTotals {
    double first_us = 0;
    double time_us = 0;
  };
  struct Timeline {
    std::int64_t busy_until_ns = 0;
    double hidden_us = 0;  ///< Recent overhead that has not yet shown as idle time.
  };

  std::unordered_map<KernelId, KernelTotals> kernels_;
  std::unordered_map<int, Timeline> devices_;
  std::unordered_map<int, Load> loads_;
  double time_us_ = 0;
  double overhead_us_ = 0;
};

}  // namespace launchfit::detail::inline service
