#pragma once

#include "gpu/power_meter.hpp"
#include "tuning/check/on_gpu/gpu_arrays.hpp"
#include "tuning/jit/loaded_module.hpp"

namespace launchfit::detail::inline tuning {

/// A launch this long hardly varies, so it is repeated less.
inline constexpr double slow_launch_us = 50'000;

/// One configuration's kernels, bound to a problem's arrays. Every launch that it makes, checked or
/// timed, finds the arrays that it reads and the module's variables as they were at first.
class LoadedCandidate {
 public:
  /// `flush` is overwritten before each timed launch, unless it is empty.
  LoadedCandidate(const CompiledKernel& kernel, const GpuArrays& arrays, const Region& flush);

  /// Comes before all that follows. Its fault says why the kernel must not be launched.
  /// It gives the resources of the first kernel.
  FittedLaunch bind(const Instance& instance, const Program& program, const Parameters& parameters,
                    const Target& target);

  /// Gives all arrays and variables their first values, and launches once.
  void run_once();

  /// Of the last `run_once`.
  [[nodiscard]] double first_us() const { return first_us_; }

  /// Follows a `run_once`: finds what must be restored between launches, and how many make a batch.
  void prepare_timing(std::vector<std::string>& notices);

  /// Microseconds per launch, from about a millisecond of them.
  [[nodiscard]] double time_us() const;

  /// Joules per launch, from at least `seconds` of them. `on_batch` is called between batches.
  [[nodiscard]] double energy_j(const PowerMeter& meter, double seconds,
                                const std::function<void()>& on_batch) const;
  /// Like `run_once`, with the batch that is timed. It leaves what the batch's last launch wrote.
  void run_batch() const;

  /// Undoes either of those, as far as timed launches need it.
  void restore() const { restorer_.restore(); }

 private:
  /// An argument that is a variable of the module.
  struct Binding {
    const GpuArrays::Array* array;
    Region variable;
  };

  struct BoundKernel {
    KernelLaunch launch;
    std::vector<std::vector<std::byte>> arguments{};
  };

  void bind_variable(const GpuArrays::Array& array);
  void save_variables();
  void reset_all() const;
  void collect_outputs() const;
  void launch() const;
  void restore_outputs_that_are_read(std::vector<std::string>& notices);
  [[nodiscard]] bool is_slower_after(const Restorer& outputs) const;
  void record_batches(int launches);

  const GpuArrays& arrays_;
  const GpuQueue& queue_ = arrays_.inspector().queue();
  Region flush_;
  std::size_t l2_bytes_ = 0;
  LoadedModule module_;
  std::vector<const GpuArrays::Array*>
      taken_;  ///< For each argument, in this configuration's type.
  std::vector<BoundKernel> kernels_;
  std::vector<Binding> bindings_;
  std::vector<Restorable> variables_;  ///< All that a kernel can write.
  GpuMemory first_values_;             ///< Of those.
  Restorer restorer_{arrays_.inspector()};
  GpuQueue::Graph batch_;
  GpuQueue::Graph restores_;  ///< The batch without its launches, if that leaves anything timed.
  int launches_per_batch_ = 1;
  int batches_per_sample_ = 1;
  double first_us_ = 0;
};

}  // namespace launchfit::detail::inline tuning
