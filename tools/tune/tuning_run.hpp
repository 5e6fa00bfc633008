#pragma once

#include <deque>
#include <map>

#include "tools/tune/builder.hpp"
#include "tools/tune/logbook.hpp"
#include "tools/tune/workers/gpu_worker.hpp"

namespace launchfit::tools {

/// Keeps the compilers and the GPU busy, from one thread that waits for neither. Each candidate is
/// timed against the leader, so scores can be compared however the clocks drift.
class TuningRun {
 public:
  /// Waits until the GPU is known, and opens the journal.
  TuningRun(const Workload& workload, const TuningPlan& plan, Progress& progress);

  /// The search, and then the final unless it is interrupted. No worker is left afterwards.
  void run();

  [[nodiscard]] const Logbook& logbook() const { return *logbook_; }
  [[nodiscard]] detail::DeviceKey device() const { return gpu_.device().value_or(found_.device); }
  [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }

 private:
  using Point = detail::Point;

  /// Known configurations, and perhaps a new one after them.
  struct Lineup {
    std::vector<Point> veterans{};
    std::optional<Built> newcomer{};
    bool is_final = false;
  };

  bool is_interrupted();
  void feed_compilers();
  void feed_gpu();
  void wait_and_collect();
  void hold_final();

  /// Records the ready candidates at the front that need no timing.
  void pass_over_twins();

  /// Begins its heat, unless a veteran's kernel must be fetched or the worker needs the reference.
  bool try_to_begin(Lineup lineup);
  bool has_kernels(const std::vector<Point>& veterans);
  void settle(const HeatResult& result);
  void blame(const Accident& accident);
  void drop_idle_kernels();

  [[nodiscard]] const Standings& standings() const { return logbook_->standings(); }
  [[nodiscard]] Point point_of(const Record& record) const;

  const Workload& workload_;
  const TuningPlan& plan_;
  const detail::SpaceModel& model_;
  Progress& progress_;
  Builder builder_;
  GpuWorker gpu_;
  GpuFound found_;
  std::unique_ptr<Logbook> logbook_;

  std::optional<detail::CompiledKernel> inspector_;
  std::deque<Built> ready_;
  /// Of the veterans that may be needed again. Null while one is being compiled.
  std::map<Point, std::shared_ptr<const detail::CompiledKernel>> kernels_;
  Lineup in_heat_;
  detail::PointSet excused_;  ///< Those under which a worker has been killed once.
  bool is_search_over_ = false;
  bool awaits_default_ = false;
  bool was_interrupted_ = false;
};

}  // namespace launchfit::tools
