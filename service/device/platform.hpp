#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include <launchfit/detail/caller_runtime.hpp>
#include "profiles/src/device_description.hpp"
#include "service/device/load_gauge.hpp"
#include "service/device/timing.hpp"

namespace launchfit::detail::inline service {

/// Shared memory is handed out in multiples of this on every GPU, so amounts that round up to the
/// same multiple have the same occupancy.
inline constexpr int shared_granule_bytes = 128;

/// A kernel as it was registered: a host pointer and the runtime that knows it, or else a
/// `CUfunction` or `CUkernel`.
struct KernelAddress {
  const void* pointer = nullptr;
  CallerRuntime runtime{};
  bool is_driver_handle = false;
};

/// What the compiler made of a kernel for one device.
struct KernelResources {
  std::string symbol{};  ///< Demangled; empty if the driver is too old to tell.
  int registers = 0;
  int static_shared_bytes = 0;
  int local_bytes = 0;
  int max_threads = 1024;  ///< Per block, from its registers and `__launch_bounds__`.
  std::array<int, 3> cluster{1, 1, 1};
  bool cluster_set_at_launch = false;

  [[nodiscard]] int cluster_blocks() const { return cluster[0] * cluster[1] * cluster[2]; }
};

/// What a caller needs of a kernel's occupancy, and how long it will wait for that.
struct Demand {
  bool exact = false;  ///< From the driver itself, as a cooperative grid needs.
  /// For loading its code, where that is needed. A look-up leaves it unset, and waits only briefly.
  std::optional<Deadline> deadline{};
};

/// A kernel on one device. For brief use, by the thread that loaded it.
class ILoadedKernel {
 public:
  virtual ~ILoadedKernel() = default;

  [[nodiscard]] virtual const KernelResources& resources() const = 0;

  /// What a tracer calls it.
  [[nodiscard]] virtual KernelId id() const = 0;

  /// Whether its code was needed and did not load in time. Grids that `resident_blocks` allows are
  /// still legal then, but it may answer otherwise later.
  [[nodiscard]] virtual bool is_estimate() const { return false; }

  /// How many such blocks the device holds at once; 0 if it cannot run one. If they need more
  /// dynamic shared memory than the kernel is allowed so far, this raises its allowance.
  virtual int resident_blocks(int threads, int dynamic_shared_bytes) = 0;
};

/// The GPUs of a process: CUDA's, or described ones. Thread-safe. Failures throw DeviceError.
class IPlatform {
 public:
  virtual ~IPlatform() = default;

  virtual int device_count() = 0;

  /// The calling thread's device. Once it has succeeded it neither locks nor allocates.
  virtual int current_device() = 0;

  virtual DeviceDescription describe(int device) = 0;
  virtual std::unique_ptr<ILoadedKernel> load(int device, const KernelAddress& kernel,
                                              const Demand& demand) = 0;

  virtual std::unique_ptr<ILoadGauge> make_load_gauge(int device) = 0;

  /// Whether a thread that waits for the device keeps running, as it does by CUDA's default.
  virtual bool waiting_threads_spin(int /*device*/) { return false; }

  /// Does not start CUDA.
  virtual std::unique_ptr<ITracer> make_tracer() = 0;

  /// Null where there is nothing to time. Makes no CUDA call.
  virtual std::unique_ptr<IStopwatch> make_stopwatch() = 0;
};

/// Makes no CUDA call until one of its members is called.
std::unique_ptr<IPlatform> make_cuda_platform();

/// Far quicker than opening the GPU, but under MPS it counts all the SMs.
DeviceDescription describe_without_context(int ordinal);

/// A kernel's name as profiles hold it: readable, and free of the parts that differ between builds.
std::string stable_symbol(const std::string& mangled);

}  // namespace launchfit::detail::inline service
