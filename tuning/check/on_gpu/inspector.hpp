#pragma once

#include <bit>
#include <span>

#include "gpu/gpu_queue.hpp"
#include "tuning/check/inspection.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/problem/problem.hpp"

namespace launchfit::detail::inline tuning {

template <typename T = void>
T* pointer_to(CUdeviceptr address) {
  return std::bit_cast<T*>(address);
}

/// Runs the kernels of inspection.hpp.
class Inspector {
 public:
  Inspector(const GpuQueue& queue, const CompiledKernel& code, std::size_t most_regions);

  static CompileJob job_for(const std::string& architecture);

  [[nodiscard]] std::vector<inspection::Count> checksums(std::span<const Region> regions) const;

  /// `allowances` may be 0, and else has an `inspection::Coarse` for each element.
  [[nodiscard]] inspection::Tally compare(const Region& output, CUdeviceptr expected,
                                          const ElementType& type, const ErrorBounds& bounds,
                                          CUdeviceptr allowances = 0,
                                          double allowance_factor = 1) const;

  /// Queues `work` for each index below `count`.
  template <typename Work>
  void apply(Work work, inspection::Count count) const {
    launch_for_each(Work::kernel, &work, count);
  }

  /// Copies the array to the host in pieces, and shows each to `visit` with its first index.
  using VisitPiece =
      std::function<void(const inspection::Elements& piece, std::size_t count, std::size_t first)>;
  void for_each_piece(const Region& array, const ElementType& type, const VisitPiece& visit) const;

  [[nodiscard]] const GpuQueue& queue() const { return queue_; }

  [[nodiscard]] std::string element_text(CUdeviceptr array, const ElementType& type,
                                         std::size_t index) const;

 private:
  void launch_for_each(const char* kernel, void* work, inspection::Count count) const;

  const GpuQueue& queue_;
  LoadedModule module_;
  GpuMemory results_;
};

}  // namespace launchfit::detail::inline tuning
