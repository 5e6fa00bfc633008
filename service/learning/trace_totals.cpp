#include "service/learning/trace_totals.hpp"

#include <algorithm>
#include <vector>

namespace launchfit::detail::inline service {

void TraceTotals::add(std::span<const LaunchRecord> records) {
  constexpr std::size_t most_kernels = 8192;
  constexpr double overhead_of_a_launch_us = 2;
  // A host that is further ahead of the GPU than this many launches has absorbed their overhead.
  constexpr double most_hidden_us = 64 * overhead_of_a_launch_us;

  std::vector<LaunchRecord> in_order{records.begin(), records.end()};
  std::ranges::sort(in_order, {}, &LaunchRecord::start_ns);
  for (const LaunchRecord& record : in_order) {
    const double time_us = duration_us(record);
    if (time_us <= 0) continue;
    time_us_ += time_us;
    if (kernels_.size() < most_kernels || kernels_.contains(record.kernel)) {
      kernels_.try_emplace(record.kernel, KernelTotals{time_us}).first->second.time_us += time_us;
    }
    auto& [busy_until_ns, hidden_us] =
        devices_.try_emplace(record.device, Timeline{record.start_ns}).first->second;
    hidden_us = std::min(hidden_us + overhead_of_a_launch_us, most_hidden_us);
    const double idle_us = 1e-3 * static_cast<double>(record.start_ns - busy_until_ns);
    const double shown_us = std::clamp(idle_us, 0.0, hidden_us);
    hidden_us -= shown_us;
    overhead_us_ += shown_us;
    Load& load = loads_[record.device];
    load.time_us += time_us;
    load.busy_us += std::clamp(idle_us + time_us, 0.0, time_us);
    busy_until_ns = std::max(busy_until_ns, record.end_ns);
  }
}

TraceTotals::Load TraceTotals::load(int device) const {
  const auto found = loads_.find(device);
  return found == loads_.end() ? Load{} : found->second;
}

double TraceTotals::share(KernelId kernel) const {
  const auto found = kernels_.find(kernel);
  return found == kernels_.end() ? 0 : found->second.time_us / time_us_;
}

double TraceTotals::weight(KernelId kernel) const {
  const auto found = kernels_.find(kernel);
  return found == kernels_.end() ? 1 : found->second.first_us;
}

}  // namespace launchfit::detail::inline service
