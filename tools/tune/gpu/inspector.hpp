#pragma once

#include <span>

#include "gpu/gpu_queue.hpp"
#include "tools/tune/gpu/inspection.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/problem/problem.hpp"

namespace launchfit::tools {

struct Region {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
};

/// Runs the kernels of inspection.hpp.
class Inspector {
 public:
  Inspector(const detail::GpuQueue& queue, const detail::CompiledKernel& code,
            std::size_t most_regions);

  static detail::CompileJob job_for(const std::string& architecture);

  [[nodiscard]] std::vector<inspection::Count> checksums(std::span<const Region> regions) const;

  [[nodiscard]] inspection::Tally compare(const Region& output, CUdeviceptr expected,
                                          const detail::ElementType& type,
                                          const detail::ErrorBounds& bounds) const;

  [[nodiscard]] std::string element_text(CUdeviceptr array, const detail::ElementType& type,
                                         std::size_t index) const;

 private:
  const detail::GpuQueue& queue_;
  detail::LoadedModule module_;
  CUdeviceptr results_;
};

}  // namespace launchfit::tools
