#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace launchfit::detail::inline service {

/// What the system knows of one GPU's recent load. Percentages are of time with a kernel running.
struct LoadReading {
  int busy = 0;
  std::vector<unsigned> processes{};                         ///< All that have the GPU open.
  std::optional<std::map<unsigned, int>> busy_by_process{};  ///< Those above 0, where supported.
  std::vector<unsigned> mps_clients{};  ///< Their load is put down to the MPS server.
};

/// For one thread at a time.
class ILoadGauge {
 public:
  virtual ~ILoadGauge() = default;

  /// Throws DeviceError.
  virtual LoadReading read() = 0;
};

/// Loads NVML. Throws DeviceError if it is missing or does not know the GPU.
std::unique_ptr<ILoadGauge> make_nvml_gauge(int ordinal);

}  // namespace launchfit::detail::inline service
