#pragma once

#include "tuning/evaluate/workers/compile_pool.hpp"
#include "tuning/evaluate/workers/tuning_plan.hpp"
#include "tuning/evaluate/workers/workload.hpp"

namespace launchfit::detail::inline tuning {

/// A configuration after compiling. With no kernel, the record says why.
struct Built {
  TrialRecord record{};
  std::shared_ptr<const CompiledKernel> kernel{};
  bool was_cached = false;
};

/// Turns configurations into kernels that fit the arguments.
class Builder {
 public:
  Builder(const Workload& workload, const TuningPlan& plan, Observer& observer);

  /// `done` is called at once for one that cannot be launched, and else by `pool().collect()`.
  void build(const Parameters& parameters, const std::string& architecture,
             std::function<void(Built)> done);

  /// `done` gets no code if the problem has no reference kernel. Collecting it throws InputError if
  /// that does not compile, or does not fit the arguments.
  void build_reference(const std::string& architecture, std::function<void(CompiledKernel)> done);

  /// Whether it is being compiled, and has taken far longer than most.
  [[nodiscard]] bool is_slow(const Parameters& parameters) const;
  /// Its `done` is then never called.
  void abandon(const Parameters& parameters);

  CompilePool& pool() { return pool_; }
  [[nodiscard]] const CompilePool& pool() const { return pool_; }

 private:
  const Workload& workload_;
  Observer& observer_;
  CompilePool pool_;
  std::map<std::string, CompilePool::JobId> building_;  ///< By the parameters' text.
  std::vector<double> compile_seconds_;
};

}  // namespace launchfit::detail::inline tuning
