#pragma once

#include "survey/replay/words.hpp"
#include "tuning/jit/loaded_module.hpp"

namespace launchfit::detail::inline survey {

/// As in `words::Comparison`.
struct Allowance {
  double tolerance = 0;
  bool is_repeatable = true;
};

/// Runs the kernels of `words.hpp` on a worker's stream. Failures throw DeviceError.
class MemoryTools {
 public:
  MemoryTools(const GpuQueue& queue, const CompiledKernel& code, int sm_count)
      : queue_(queue), module_(code), sm_count_(sm_count) {}

  static CompileJob job_for(const std::string& architecture);

  void pad(const Region& memory) const;
  void disturb(CUdeviceptr to, const Region& from, words::Disturbance disturbance) const;
  void spoil_shared_memory() const;

  /// Waits for all that is queued.
  [[nodiscard]] words::Difference compare(const Region& before, CUdeviceptr result,
                                          CUdeviceptr expected, const Allowance& allowance) const;

 private:
  template <typename... Arguments>
  void launch(const char* kernel, int shared_bytes, Arguments... arguments) const;

  const GpuQueue& queue_;
  LoadedModule module_;
  int sm_count_;
  GpuMemory total_ = queue_.allocate(sizeof(words::Difference), "comparing memory");
};

}  // namespace launchfit::detail::inline survey
