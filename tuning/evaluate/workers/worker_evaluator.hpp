#pragma once

#include <deque>
#include <map>

#include "tuning/evaluate/workers/builder.hpp"
#include "tuning/evaluate/workers/gpu_worker.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr FinalsPolicy finals_in_workers{.most = 8,
                                                .within = 1.05,
                                                .always_has_default = true,
                                                .share_of_budget = 0.2,
                                                .doubts_earlier_releases = true};

/// Keeps compile workers and one worker for each GPU busy, from one thread that waits for none of
/// them. No worker outlives it.
class WorkerEvaluator final : public IEvaluator {
 public:
  /// Waits until the GPUs are known. Throws InputError unless they are all of one model.
  WorkerEvaluator(const Workload& workload, const TuningPlan& plan, Observer& observer);

  [[nodiscard]] std::size_t capacity() const override;
  void submit(const std::vector<Parameters>& group, Engine& engine) override;
  void submit_final(const std::vector<Parameters>& finalists, Engine& engine) override;
  [[nodiscard]] bool is_busy() const override;
  void poll(Engine& engine) override;
  void end_search() override;
  [[nodiscard]] std::optional<Parameters> straggler() const override;
  void abandon(const Parameters& parameters) override;
  [[nodiscard]] bool expects_result_soon() const override;
  [[nodiscard]] double seconds_for_final(const std::vector<Parameters>& finalists,
                                         const ResultTable& results) const override;

  /// As it is known before any context is open.
  [[nodiscard]] const DeviceKey& found_device() const { return found_.device; }

  /// As profiles name it. Unless the tuning is interrupted, this waits for a worker's context.
  DeviceKey profiled_device(Engine& engine);

 private:
  /// Configurations that have results, and perhaps a new one after them.
  struct Race {
    std::vector<Parameters> known{};
    std::optional<Built> fresh{};
    bool is_final = false;
  };

  struct Gpu {
    Gpu(const Workload& workload, const TuningPlan& plan, int ordinal)
        : worker(plan.worker, workload.setup(ordinal, plan.flushes_l2), plan.deadlines.launch_s) {}

    GpuWorker worker;
    Race race{};  ///< The last that it was given.
  };

  /// Starts those of the inspector and the reference kernel that it lacks.
  void compile_checks();
  void feed_gpus(Engine& engine);
  void record_twins(Engine& engine);
  bool try_to_begin(Gpu& gpu, Race race, Engine& engine);
  bool has_kernels(const std::vector<Parameters>& known, Engine& engine);
  void take_result(const Race& race, const MeasureResult& result, Engine& engine);
  void take_crash(const Race& race, const CandidateCrash& crash, Engine& engine);
  void drop_idle_kernels(const ResultTable& results);
  [[nodiscard]] bool is_measuring() const;
  [[nodiscard]] Point point_of(const Parameters& parameters) const;

  const Workload& workload_;
  const TuningPlan& plan_;
  Observer& observer_;
  Builder builder_;
  std::list<Gpu> gpus_;
  GpuFound found_;
  const double started_ = steady_seconds();

  std::optional<CompiledKernel> inspector_;
  std::optional<CompiledKernel> reference_;
  std::vector<Parameters> compiling_;  ///< New configurations, but for the default.
  int abandoned_ = 0;
  std::deque<Built> ready_;
  /// Of configurations that may be run again. Null while one is being compiled.
  std::map<Point, std::shared_ptr<const CompiledKernel>> kernels_;
  PointSet killed_once_;  ///< Those that were running when a worker was killed from outside.
  bool has_launched_ = false;
  bool awaits_default_ = false;
  bool is_search_over_ = false;
};

}  // namespace launchfit::detail::inline tuning
