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

  CompilePool& pool() { return pool_; }
  [[nodiscard]] const CompilePool& pool() const { return pool_; }

 private:
  const Workload& workload_;
  Observer& observer_;
  CompilePool pool_;
};

}  // namespace launchfit::detail::inline tuning
