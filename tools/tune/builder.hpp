#pragma once

#include "tools/tune/progress.hpp"
#include "tools/tune/tuning_plan.hpp"
#include "tools/tune/workers/compile_pool.hpp"
#include "tools/tune/workload.hpp"

namespace launchfit::tools {

/// A configuration after compiling. With no kernel, the record says why.
struct Built {
  Record record{};
  std::shared_ptr<const detail::CompiledKernel> kernel{};
  bool was_cached = false;
};

/// Turns configurations into kernels that fit the arguments.
class Builder {
 public:
  Builder(const Workload& workload, const TuningPlan& plan, Progress& progress);

  /// `done` is called at once for one that cannot be launched, and else by `pool().collect()`.
  void build(const Parameters& parameters, const std::string& architecture,
             std::function<void(Built)> done);

  CompilePool& pool() { return pool_; }

 private:
  const Workload& workload_;
  double deadline_s_;
  Progress& progress_;
  CompilePool pool_;
};

}  // namespace launchfit::tools
