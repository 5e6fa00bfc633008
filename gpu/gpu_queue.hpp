#pragma once

#include <functional>
#include <memory>

#include <launchfit/errors.hpp>
#include "gpu/cuda_driver.hpp"

namespace launchfit::detail::inline gpu {

struct Region {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
};

/// GPU memory that is freed with its last copy.
struct GpuMemory : Region {
  std::shared_ptr<const void> owner{};
};

/// No candidate is to blame for it, so it is no DeviceError.
class OutOfGpuMemory : public Error {
 public:
  using Error::Error;
};

/// A worker's stream on the current context. Failures throw DeviceError.
class GpuQueue {
 public:
  using Graph = std::shared_ptr<CUgraphExec_st>;

  GpuQueue();

  [[nodiscard]] CUstream stream() const { return stream_; }

  /// Throws OutOfGpuMemory, which names `purpose`.
  [[nodiscard]] GpuMemory allocate(std::size_t bytes, std::string_view purpose) const;

  /// Either address may be the host's.
  void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const;
  void fill(CUdeviceptr to, unsigned char byte, std::size_t bytes) const;

  /// Waits for all that is queued.
  void read(void* to, CUdeviceptr from, std::size_t bytes) const;

  /// Records what the two queue, with the clock's start and stop around the second. They are part
  /// of the graph, so a host that is busy compiling cannot come between them and the kernels.
  [[nodiscard]] Graph record(const std::function<void()>& untimed,
                             const std::function<void()>& timed) const;

  [[nodiscard]] double time_us(const Graph& graph) const;

 private:
  void check(CUresult result) const { driver_.check(result, "running the kernel"); }

  const CudaDriver& driver_ = CudaDriver::get();
  CUstream stream_ = nullptr;
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
};

}  // namespace launchfit::detail::inline gpu
