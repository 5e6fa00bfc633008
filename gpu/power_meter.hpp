#pragma once

#include <functional>

#include "gpu/nvml_library.hpp"

namespace launchfit::detail::inline gpu {

/// Reads the whole GPU's power from NVML's energy counter, and changes no setting. Members throw
/// DeviceError.
class PowerMeter {
 public:
  explicit PowerMeter(int ordinal);

  /// The mean power while `work` is called over and over. The counter moves about ten times a
  /// second, so this lets it settle, and then reads it from one move to another at least `seconds`
  /// later.
  [[nodiscard]] double watts_during(const std::function<void()>& work, double seconds) const;

 private:
  struct Reading {
    double seconds = 0;
    double joules = 0;
  };

  [[nodiscard]] Reading read() const;
  /// The first move of the counter after that time.
  [[nodiscard]] Reading next_move(double after) const;

  const NvmlLibrary nvml_{};
  void* device_;
};

}  // namespace launchfit::detail::inline gpu
