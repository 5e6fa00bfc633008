#pragma once

#include <span>

#include "gpu/gpu_queue.hpp"
#include "tuning/check/inspection.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/problem/problem.hpp"

namespace launchfit::detail::inline tuning {

struct Region {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
};

/// Runs the kernels of inspection.hpp.
class Inspector {
 public:
  Inspector(const GpuQueue& queue, const CompiledKernel& code, std::size_t most_regions);

  static CompileJob job_for(const std::string& architecture);

  [[nodiscard]] std::vector<inspection::Count> checksums(std::span<const Region> regions) const;

  [[nodiscard]] inspection::Tally compare(const Region& output, CUdeviceptr expected,
                                          const ElementType& type, const ErrorBounds& bounds) const;

  [[nodiscard]] std::string element_text(CUdeviceptr array, const ElementType& type,
                                         std::size_t index) const;

 private:
  const GpuQueue& queue_;
  LoadedModule module_;
  CUdeviceptr results_;
};

}  // namespace launchfit::detail::inline tuning
