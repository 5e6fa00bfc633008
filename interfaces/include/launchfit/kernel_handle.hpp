#pragma once

#include <type_traits>

#include <launchfit/detail/kernel_lookup.hpp>
#include <launchfit/errors.hpp>

namespace launchfit {

/// Bytes of dynamic shared memory per block, for any `dynamic_memory` argument. It shows a reader
/// that the number is not part of the problem size: `lookup({width, height}, SharedBytes{tile})`.
class SharedBytes {
 public:
  /// Throws ArgumentError if it is negative, or more than an `int` holds.
  template <typename Integer>
  constexpr explicit SharedBytes(Integer bytes) : bytes_(static_cast<int>(bytes)) {
    static_assert(std::is_integral_v<Integer>, "SharedBytes takes a whole number");
    if (static_cast<std::uint64_t>(bytes) > std::uint64_t{std::numeric_limits<int>::max()})
      throw ArgumentError(
          "SharedBytes is negative or too large; give the bytes that one block needs");
  }

  /// The number of bytes.
  constexpr operator int() const { return bytes_; }

 private:
  int bytes_;
};

/// A registered kernel. Cheap to copy, safe on any thread, and valid while its service lives.
class KernelHandle {
 public:
  KernelHandle() = default;
  /// Not public API.
  explicit KernelHandle(const detail::KernelLookup& kernel) : kernel_(&kernel) {}

  /// A legal launch for `size` with `dynamic_memory` bytes of shared memory per block. While the
  /// kernel is being learned, it may be a candidate that is to be timed.
  ///
  /// The first call for a device, an amount of memory and a band asks CUDA. Later ones take no lock
  /// and allocate nothing, except while learning. Throws LaunchLimitError where no launch is legal.
  [[nodiscard]] Launch lookup(const ProblemSize& size = {}, int dynamic_memory = 0) const {
    return kernel().lookup(size, dynamic_memory, device_);
  }

  /// The same, but always the fastest known so far. For sizes that will be kept, as in a CUDA
  /// graph.
  [[nodiscard]] Launch best(const ProblemSize& size = {}, int dynamic_memory = 0) const {
    return kernel().best(size, dynamic_memory, device_);
  }

  /// Looks up, and calls `body(const Launch&)` once, to launch the kernel on `stream`. This learns
  /// even without CUPTI, by timing with events. A capturing stream gets `best` and nothing else.
  template <typename Body>
  void launch(CUstream_st* stream, const ProblemSize& size, int dynamic_memory, Body body) const {
    const auto call = [](void* erased, const Launch& sizes) {
      (*static_cast<Body*>(erased))(sizes);
    };
    kernel().launch(stream, size, dynamic_memory, device_, {call, &body});
  }

  /// A handle that answers for one CUDA device. Where several GPUs are visible, it saves asking
  /// the driver for the calling thread's device at each look-up.
  [[nodiscard]] KernelHandle on_device(int ordinal) const {
    if (ordinal < 0) throw ArgumentError("on_device needs a CUDA device ordinal of 0 or more");
    KernelHandle bound = *this;
    bound.device_ = ordinal;
    return bound;
  }

  /// Not public API.
  [[nodiscard]] const detail::KernelLookup* target() const { return kernel_; }

 private:
  [[nodiscard]] const detail::KernelLookup& kernel() const {
    if (kernel_ == nullptr) {
      throw ArgumentError("this KernelHandle is empty; get one from add_kernel or find_kernel");
    }
    return *kernel_;
  }

  const detail::KernelLookup* kernel_ = nullptr;
  int device_ = detail::current_device;
};

}  // namespace launchfit
