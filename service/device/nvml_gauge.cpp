#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include <launchfit/errors.hpp>
#include "service/device/load_gauge.hpp"
#include "service/device/shared_library.hpp"

namespace launchfit::detail {
namespace {

// The little of NVML's binary interface that is used here. Toolkits often come without nvml.h.
constexpr int success = 0;
constexpr int not_found = 6;
constexpr int buffer_too_small = 7;

struct Utilization {
  unsigned gpu, memory;
};
struct Process {
  unsigned id;
  std::uint64_t memory_bytes;
  unsigned gpu_instance, compute_instance;
};
struct ProcessSample {
  unsigned id;
  std::uint64_t time_us;
  unsigned sm, memory, encoder, decoder;
};

/// Calls `query(items, &count)` with room enough, and leaves its answer in `items`.
template <typename Item, typename Query>
int fill(std::vector<Item>& items, const Query& query) {
  int status = buffer_too_small;
  for (unsigned room = 256; status == buffer_too_small && room <= 1U << 16U; room *= 4) {
    items.resize(room);
    unsigned count = room;
    status = query(items.data(), &count);
    items.resize(status == success ? std::min(count, room) : 0);
  }
  return status;
}

std::string uuid_text(std::span<const unsigned char, 16> uuid) {
  return fmt::format("{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", fmt::join(uuid.first(4), ""),
                     fmt::join(uuid.subspan(4, 2), ""), fmt::join(uuid.subspan(6, 2), ""),
                     fmt::join(uuid.subspan(8, 2), ""), fmt::join(uuid.last(6), ""));
}

class NvmlGauge final : public ILoadGauge {
 public:
  /// NVML counts its users, and this one stays to the end of the process.
  explicit NvmlGauge(const std::string& uuid) {
    const SharedLibrary library{"NVML library", {"libnvidia-ml.so.1"}, "it comes with the driver"};
    int (*start)() = nullptr;
    int (*find_device)(const char*, void**) = nullptr;
    library.need(start, "nvmlInit_v2");
    library.need(find_device, "nvmlDeviceGetHandleByUUID");
    library.need(error_text_, "nvmlErrorString");
    library.need(utilization_, "nvmlDeviceGetUtilizationRates");
    library.need(processes_, "nvmlDeviceGetComputeRunningProcesses_v3");
    library.need(process_samples_, "nvmlDeviceGetProcessUtilization");
    library.find(mps_clients_, "nvmlDeviceGetMPSComputeRunningProcesses_v3");
    check(start(), "starting");
    if (find_device(("GPU-" + uuid).c_str(), &device_) != success) {
      check(find_device(("MIG-" + uuid).c_str(), &device_), "finding the GPU by its UUID");
    }
  }

  LoadReading read() override {
    Utilization utilization{};
    std::vector<Process> processes;
    check(utilization_(device_, &utilization), "reading the GPU's utilisation");
    check(fill(processes,
               [&](Process* items, unsigned* count) { return processes_(device_, count, items); }),
          "listing the GPU's processes");
    LoadReading reading{.busy = static_cast<int>(std::min(utilization.gpu, 100U))};
    for (const Process& process : processes) reading.processes.push_back(process.id);
    reading.busy_by_process = read_by_process(reading.busy);
    if (mps_clients_ == nullptr) return reading;
    fill(processes,
         [&](Process* items, unsigned* count) { return mps_clients_(device_, count, items); });
    for (const Process& client : processes) reading.mps_clients.push_back(client.id);
    return reading;
  }

 private:
  std::optional<std::map<unsigned, int>> read_by_process(int busy) {
    std::vector<ProcessSample> samples;
    const int status = fill(samples, [&](ProcessSample* items, unsigned* count) {
      return process_samples_(device_, items, count, newest_sample_us_);
    });
    if (status != success && status != not_found) return std::nullopt;
    // A busy GPU with no sample has merely had none taken since the last reading.
    if (samples.empty() && busy > 0) return latest_;
    std::ranges::sort(samples, {}, &ProcessSample::time_us);
    latest_.emplace();
    for (const ProcessSample& sample : samples) {
      newest_sample_us_ = sample.time_us;
      if (sample.sm > 0 && sample.sm <= 100) (*latest_)[sample.id] = static_cast<int>(sample.sm);
    }
    return latest_;
  }

  void check(int status, std::string_view action) const {
    if (status == success) return;
    throw DeviceError(fmt::format("NVML answered \"{}\" when {}", error_text_(status), action));
  }

  const char* (*error_text_)(int) = nullptr;
  int (*utilization_)(void*, Utilization*) = nullptr;
  int (*processes_)(void*, unsigned*, Process*) = nullptr;
  int (*mps_clients_)(void*, unsigned*, Process*) = nullptr;
  int (*process_samples_)(void*, ProcessSample*, unsigned*, std::uint64_t) = nullptr;
  void* device_ = nullptr;
  std::uint64_t newest_sample_us_ = 0;
  std::optional<std::map<unsigned, int>> latest_;
};

}  // namespace

std::unique_ptr<ILoadGauge> make_nvml_gauge(const std::array<unsigned char, 16>& uuid) {
  return std::make_unique<NvmlGauge>(uuid_text(uuid));
}

}  // namespace launchfit::detail
