#pragma once

#include <memory>
#include <string>
#include <vector>

#include <launchfit/kernel_handle.hpp>
#include "service/device/platform.hpp"
#include "service/src/concurrent_index.hpp"
#include "service/src/inputs.hpp"
#include "service/usage/monitor.hpp"

namespace launchfit::detail::inline service {

/// A GPU that this process has opened.
struct Gpu {
  struct Key {
    int ordinal = 0;
    [[nodiscard]] std::uint64_t hash() const { return static_cast<std::uint64_t>(ordinal); }
    bool operator==(const Key&) const = default;
  };

  int ordinal = 0;
  DeviceDescription description{};
  std::string alias{};  ///< The device whose entries it borrows; may be empty.
  std::unique_ptr<UsageMeter> meter{};

  [[nodiscard]] Key key() const { return {ordinal}; }
};

/// Opens each GPU the first time that it is needed.
class Gpus {
 public:
  Gpus(const Options& options, const Log& log, Inputs& inputs, IPlatform& platform)
      : options_(options), log_(log), inputs_(inputs), platform_(platform) {}

  /// `device` is an ordinal or `current_device`. Both throw DeviceError or ForkError.
  int ordinal_of(int device) {
    if (forked_too_late.load(std::memory_order_relaxed)) throw_fork_error();
    if (device != current_device) return device;
    return is_only_one_.load(std::memory_order_relaxed) ? 0 : platform_.current_device();
  }

  const Gpu& get(int device) {
    const int ordinal = ordinal_of(device);
    const Gpu* const gpu = opened_.find({ordinal});
    return gpu != nullptr ? *gpu : open(ordinal);
  }

  /// False until a GPU has been opened.
  [[nodiscard]] bool is_only_one() const { return is_only_one_; }

  /// Until this is called, no thread is spent on a usage that nothing depends on.
  void watch_usage(const Gpu& gpu) { monitor_.watch(gpu.ordinal, *gpu.meter); }

  /// Whether a usage above 0 means that several of this process's threads are launching.
  [[nodiscard]] bool counts_threads(const Gpu& gpu) const {
    return monitor_.counts_threads() && !gpu.meter->is_fixed();
  }

  [[nodiscard]] std::vector<const Gpu*> opened() const { return opened_.snapshot(); }

 private:
  const Gpu& open(int ordinal);

  const Options& options_;
  const Log& log_;
  Inputs& inputs_;
  IPlatform& platform_;
  ConcurrentIndex<Gpu> opened_;
  std::atomic<bool> is_only_one_{false};
  UsageMonitor monitor_{options_, log_, platform_};
};

}  // namespace launchfit::detail::inline service
