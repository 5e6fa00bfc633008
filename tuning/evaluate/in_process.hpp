#pragma once

#include <map>

#include "support/watchdog.hpp"
#include "tuning/engine/engine.hpp"
#include "tuning/engine/race.hpp"
#include "tuning/evaluate/candidate_runner.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr FinalsPolicy finals_in_process{
    .most = 24,
    .within = 1.15,
    .most_outsiders = 8,
    .ties_go_by_space = true,
    .share_of_budget = 0.2,
    // No digest covers the caller's code, which may have changed since an earlier final.
    .is_held_in_every_run = true};

/// A hung launch cannot be stopped from within its process, so only a process that may end can have
/// deadlines.
struct FatalDeadlines {
  Deadlines seconds{};
  /// Is called on another thread, after the engine has recorded any configuration that hung. It
  /// must end the process.
  std::function<void(const Engine&, const std::string& reason, bool was_compiling)> give_up{};
};

/// Calls a `TuningProblem`'s own launch function, on the calling thread.
class InProcessEvaluator final : public IEvaluator {
 public:
  InProcessEvaluator(const Task& task, const Target& target, IMeasurementBackend& backend,
                     std::optional<FatalDeadlines> deadlines);

  /// Has the engine tune, and leaves the problem's buffers as they were.
  void run(Engine& engine);

  /// All zeros for a configuration that has no sizes.
  [[nodiscard]] Launch sizes_of(const Parameters& parameters) const;

  [[nodiscard]] std::size_t capacity() const override {
    return static_cast<std::size_t>(task_.timing.group);
  }
  void submit(const std::vector<Parameters>& group, Engine& engine) override;
  void submit_final(const std::vector<Parameters>& finalists, Engine& engine) override;
  [[nodiscard]] double seconds_for_final(const std::vector<Parameters>& finalists,
                                         const ResultTable& results) const override;

 private:
  using Candidates = std::vector<Candidate*>;

  void supervise(const Candidate& candidate, const std::function<void()>& work);
  void check_winner();
  void prepare(std::vector<Parameters> group);
  void report_any_loss_of_device();
  bool must_stop();
  Candidate& admitted(const Parameters& parameters);
  std::vector<TrialRecord> race(const Candidates& candidates, bool is_final,
                                const std::function<bool()>& is_over);
  [[nodiscard]] Point point_of(const Parameters& parameters) const;

  const Task& task_;
  const Target& target_;
  CandidateRunner runner_;
  std::optional<FatalDeadlines> deadlines_;
  std::optional<Watchdog> watchdog_;
  Engine* engine_ = nullptr;
  std::map<Point, Candidate> candidates_;
  Random random_{task_.options.search.seed};
};

}  // namespace launchfit::detail::inline tuning
