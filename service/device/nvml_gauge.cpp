#include <algorithm>
#include <cstdint>

#include "gpu/nvml_library.hpp"
#include "service/device/load_gauge.hpp"

namespace launchfit::detail::inline service {
namespace {

/// Calls `query(items, &count)` with room enough, and leaves its answer in `items`.
template <typename Item, typename Query>
int fill(std::vector<Item>& items, const Query& query) {
  int status = NvmlLibrary::buffer_too_small;
  for (unsigned room = 256; status == NvmlLibrary::buffer_too_small && room <= 1U << 16U;
       room *= 4) {
    items.resize(room);
    unsigned count = room;
    status = query(items.data(), &count);
    items.resize(status == NvmlLibrary::success ? std::min(count, room) : 0);
  }
  return status;
}

class NvmlGauge final : public ILoadGauge {
 public:
  explicit NvmlGauge(int ordinal) : device_(nvml_.open(ordinal)) {}

  LoadReading read() override {
    NvmlLibrary::Utilization utilization{};
    std::vector<NvmlLibrary::Process> processes;
    nvml_.check(nvml_.utilization(device_, &utilization), "reading the GPU's utilisation");
    nvml_.check(
        fill(processes, [&](NvmlLibrary::Process* items,
                            unsigned* count) { return nvml_.processes(device_, count, items); }),
        "listing the GPU's processes");
    LoadReading reading{.busy = static_cast<int>(std::min(utilization.gpu, 100U))};
    for (const NvmlLibrary::Process& process : processes) reading.processes.push_back(process.id);
    reading.busy_by_process = read_by_process(reading.busy);
    if (nvml_.mps_clients == nullptr) return reading;
    fill(processes, [&](NvmlLibrary::Process* items, unsigned* count) {
      return nvml_.mps_clients(device_, count, items);
    });
    for (const NvmlLibrary::Process& client : processes) reading.mps_clients.push_back(client.id);
    return reading;
  }

 private:
  std::optional<std::map<unsigned, int>> read_by_process(int busy) {
    std::vector<NvmlLibrary::ProcessSample> samples;
    const int status = fill(samples, [&](NvmlLibrary::ProcessSample* items, unsigned* count) {
      return nvml_.process_samples(device_, items, count, newest_sample_us_);
    });
    if (status != NvmlLibrary::success && status != NvmlLibrary::not_found) return std::nullopt;
    // A busy GPU with no sample has merely had none taken since the last reading.
    if (samples.empty() && busy > 0) return latest_;
    std::ranges::sort(samples, {}, &NvmlLibrary::ProcessSample::time_us);
    latest_.emplace();
    for (const NvmlLibrary::ProcessSample& sample : samples) {
      newest_sample_us_ = sample.time_us;
      if (sample.sm > 0 && sample.sm <= 100) (*latest_)[sample.id] = static_cast<int>(sample.sm);
    }
    return latest_;
  }

  const NvmlLibrary nvml_{};
  void* device_;
  std::uint64_t newest_sample_us_ = 0;
  std::optional<std::map<unsigned, int>> latest_;
};

}  // namespace

std::unique_ptr<ILoadGauge> make_nvml_gauge(int ordinal) {
  return std::make_unique<NvmlGauge>(ordinal);
}

}  // namespace launchfit::detail::inline service
