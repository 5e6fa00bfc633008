#include "tuning/evaluate/workers/compile_only.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// Measures nothing, so there is no leader and no final.
class CompileEvaluator final : public IEvaluator {
 public:
  CompileEvaluator(Builder& builder, const std::string& architecture, CompileReport& report)
      : builder_(builder), architecture_(architecture), report_(report) {}

  [[nodiscard]] std::size_t capacity() const override {
    return builder_.pool().has_idle_core() ? 1 : 0;
  }
  [[nodiscard]] bool is_busy() const override { return builder_.pool().unfinished() > 0; }
  void end_search() override { builder_.pool().abandon(); }
  void submit_final(const std::vector<Parameters>& /*finalists*/, Engine& /*engine*/) override {}

  void submit(const std::vector<Parameters>& group, Engine& engine) override {
    builder_.build(group.front(), architecture_, [this, &engine](Built built) {
      ++(built.kernel ? report_.compiled : report_.refused);
      if (built.kernel && built.was_cached) ++report_.cached;
      engine.record(std::move(built.record));
    });
  }

  void poll(Engine& /*engine*/) override {
    wait_for_events(builder_.pool().processes());
    builder_.pool().collect();
  }

 private:
  Builder& builder_;
  const std::string& architecture_;
  CompileReport& report_;
};

}  // namespace

CompileReport compile_only(const Workload& workload, const TuningPlan& plan,
                           const std::string& architecture, Observer& observer) {
  CompileReport report;
  Builder builder{workload, plan, observer};
  CompileEvaluator evaluator{builder, architecture, report};
  Engine engine{{.space = workload.space(),
                 .first = workload.default_configuration(),
                 .search = plan.search,
                 .expected_trials = plan.expected_trials},
                observer};
  builder.build_reference(architecture, [](const CompiledKernel& /*kernel*/) {});
  engine.run(evaluator);
  report.was_interrupted = engine.was_interrupted();
  return report;
}

}  // namespace launchfit::detail::inline tuning
