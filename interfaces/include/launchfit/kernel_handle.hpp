#pragma once

#include <launchfit/detail/kernel_lookup.hpp>
#include <launchfit/errors.hpp>

namespace launchfit {

/// A registered kernel. Cheap to copy, safe on any thread, and valid while its service lives.
class KernelHandle {
 public:
  KernelHandle() = default;
  explicit KernelHandle(const detail::KernelLookup& kernel) : kernel_(&kernel) {}

  /// A legal launch for `size` with `dynamic_memory` bytes of shared memory per block.
  ///
  /// The first call for a device and an amount of memory asks CUDA. Later ones take no lock and
  /// allocate nothing. Throws LaunchLimitError where no launch is legal.
  [[nodiscard]] Launch lookup(const ProblemSize& size = {}, int dynamic_memory = 0) const {
    if (kernel_ == nullptr) {
      throw ArgumentError("this KernelHandle is empty; get one from add_kernel or find_kernel");
    }
    return kernel_->lookup(size, dynamic_memory, device_);
  }

  /// A handle that answers for one CUDA device. Where several GPUs are visible, it saves asking
  /// the driver for the calling thread's device at each look-up.
  [[nodiscard]] KernelHandle on_device(int ordinal) const {
    if (ordinal < 0) throw ArgumentError("on_device needs a CUDA device ordinal of 0 or more");
    KernelHandle bound = *this;
    bound.device_ = ordinal;
    return bound;
  }

 private:
  const detail::KernelLookup* kernel_ = nullptr;
  int device_ = detail::current_device;
};

}  // namespace launchfit
