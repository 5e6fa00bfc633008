// Stands in for NVML. It lists the fake driver's two GPUs the other way round. Another process
// keeps the first 40% busy, and the second is a MIG slice, which has no utilisation.

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "tests/service/driver/fake_driver.hpp"

namespace {

constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int not_found = 6;

struct Gpu {
  std::string_view uuid;
  bool is_slice;
};
constexpr std::array gpus{Gpu{"MIG-a1000000-0000-0000-0000-000000000000", true},
                          Gpu{"GPU-a0000000-0000-0000-0000-000000000000", false}};

struct Process {
  pid_t id;
  std::uint64_t memory_bytes = 0, instances = 0;
};
struct Sample {
  pid_t id;
  std::uint64_t time_us;
  std::array<unsigned, 4> percentages;
};

}  // namespace

// The names are NVML's.
// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

int nvmlInit_v2() { return success; }
const char* nvmlErrorString(int status) { return status == not_supported ? "Not Supported" : "?"; }

int nvmlDeviceGetHandleByUUID(const char* uuid, const Gpu** device) {
  for (const Gpu& gpu : gpus) {
    if (gpu.uuid != uuid) continue;
    *device = &gpu;
    return success;
  }
  return not_found;
}

int nvmlDeviceGetUtilizationRates(const Gpu* device, unsigned* busy) {
  *busy = 100;
  return device->is_slice ? not_supported : success;
}

/// The counter moves every 20 ms, by the power of the last kernel.
int nvmlDeviceGetTotalEnergyConsumption(const Gpu* device, unsigned long long* millijoules) {
  constexpr std::chrono::milliseconds period{20};
  const auto now = std::chrono::steady_clock::now().time_since_epoch() / period;
  static auto last = now;
  static double total = 0;
  total += static_cast<double>((now - std::exchange(last, now)) * period.count()) *
           launchfit::test::fake::watts();
  *millijoules = static_cast<unsigned long long>(total);
  return device->is_slice ? not_supported : success;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Gpu* /*device*/, unsigned* count,
                                            Process* processes) {
  *count = 2;
  processes[0] = {::getpid() + 1};
  processes[1] = {::getpid()};
  return success;
}

/// With this variable set, the other process is an MPS server with us and three more as clients.
int nvmlDeviceGetMPSComputeRunningProcesses_v3(const Gpu* /*device*/, unsigned* count,
                                               Process* processes) {
  *count = std::getenv("CUDA_MPS_PIPE_DIRECTORY") == nullptr ? 0 : 4;
  for (unsigned i = 0; i < *count; ++i) processes[i] = {::getpid() + 2 * static_cast<pid_t>(i)};
  return success;
}

int nvmlDeviceGetProcessUtilization(const Gpu* /*device*/, Sample* samples, unsigned* count,
                                    std::uint64_t since_us) {
  *count = 2;
  samples[0] = {::getpid() + 1, since_us + 1, {40}};
  samples[1] = {::getpid(), since_us + 1, {60}};
  return success;
}
}
// NOLINTEND(misc-use-internal-linkage)
