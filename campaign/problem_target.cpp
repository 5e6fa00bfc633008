#include <spdlog/fmt/fmt.h>

#include "campaign/tuning_target.hpp"
#include "support/process.hpp"
#include "tuning/evaluate/workers/source_tuning.hpp"
#include "tuning/formats/digest.hpp"

namespace launchfit::detail::inline campaign {
namespace {

class ProblemTarget final : public ITuningTarget {
 public:
  explicit ProblemTarget(const Work& work)
      : work_(work),
        own_(work.problem, {.checks_outputs = work.checks_outputs}),
        problem_(std::make_shared<const Problem>(own_.problem())) {}

  [[nodiscard]] std::string title() const override { return problem_->tool; }

  [[nodiscard]] std::vector<SizeAxis> axes() const override {
    std::vector<SizeAxis> axes;
    axes.reserve(problem_->size.size());
    const std::vector<std::string>& names = problem_->axis_names;
    for (std::size_t i = 0; i < problem_->size.size(); ++i)
      axes.push_back({.name = names.empty() ? std::string(1, "xyz"[i]) : names[i],
                      .usual = problem_->size[i]});
    return axes;
  }

  [[nodiscard]] std::string digest(std::string_view stored) const override {
    const std::string earlier = digest_with(own_.source().exact_digest());
    return stored == earlier ? earlier : digest_with(own_.source().digest());
  }

  [[nodiscard]] Outline outline(const Shape& shape) const override {
    const Instance instance{problem_, size_of(shape)};
    const Space space = instance.space();
    return {space,           space.list(1).front(), problem_->tool,   problem_->index,
            instance.size(), problem_->search,      problem_->budget, own_.objective_text()};
  }

  [[nodiscard]] std::string build(const Shape& /*shape*/, std::string_view stored) const override {
    return own_.source().is_in(stored) ? std::string{stored} : own_.source().digest();
  }

  [[nodiscard]] Rate rate(const TunedVariant& winner) const override {
    return rate_of(winner.size, winner.time_us.value_or(1));
  }

  [[nodiscard]] TaskResult tune(const Assignment& assignment) const override {
    const PlannedTask& task = assignment.task;
    const Workload workload{work_.problem,
                            {{size_of(task.shape)}, work_.checks_outputs, task.part}};
    TuningPlan plan{.search = search_for(work_, outline(task.shape), assignment),
                    .search_learns = work_.search.value_or(problem_->search) == SearchKind::Model,
                    .devices = {assignment.device},
                    .jobs = usable_cores(),
                    .deadlines = {work_.deadline_s, work_.compile_deadline_s},
                    .journal = assignment.journal,
                    .flushes_l2 = work_.flushes_l2,
                    .is_part = task.part.count > 1};
    if (const auto most = task.most_tried())
      plan.expected_trials = std::min(*most, plan.search.stop.trials.value_or(SIZE_MAX));
    const auto [engine, device, winners] = tune_in_workers(workload, plan, assignment.observer);
    return result_of(*engine, device, problem_->tool,
                     winners.empty() ? std::nullopt : std::optional{winners.front()});
  }

 private:
  [[nodiscard]] std::string digest_with(const std::string& source) const {
    const StopRules& budget = problem_->budget;
    return digest_of(fmt::format("{} {} {} {} {} {} {} {} {}", source, own_.space_digest(),
                                 own_.arguments_digest(), problem_->tool, problem_->index,
                                 static_cast<int>(problem_->search), budget.trials.value_or(0),
                                 budget.time ? budget.time->count() : 0,
                                 budget.fraction.value_or(0)));
  }

  static ProblemSize size_of(Shape shape) {
    if (shape.empty()) return {};
    shape.resize(3, 1);
    return {shape[0], shape[1], shape[2]};
  }

  const Work& work_;
  Workload own_;  ///< At the file's own size.
  std::shared_ptr<const Problem> problem_;
};

}  // namespace

std::unique_ptr<ITuningTarget> problem_target(const Work& work) {
  return std::make_unique<ProblemTarget>(work);
}

}  // namespace launchfit::detail::inline campaign
