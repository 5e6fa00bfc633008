#include "survey/best_size.hpp"

#include <cmath>

#include "service/src/launch_rules.hpp"
#include "tuning/engine/engine.hpp"

namespace launchfit::detail::inline survey {
namespace {

constexpr int rounds_in_the_search = 3;
constexpr int rounds_between_finalists = 12;
constexpr const char* rule_parameter = "rule";

/// Replays differ from the running program in what the caches hold, so less than this may not be
/// there.
constexpr double least_gain = 1.03;

void add_grids(std::vector<SizeRule>& rules, const Extent& block, const SizeFinding& finding,
               const ReplayedLaunch& largest) {
  const int wave = resident_blocks_of(largest.room, volume_of(block));
  std::vector<SizeRule> grids;
  for (const int waves : {1, 4, 16})
    grids.push_back({block, SizeRule::Grid::Blocks, 1.0 * waves * wave});
  grids.push_back({block, SizeRule::Grid::Blocks, std::ceil(wave / 2.0)});
  grids.push_back({block});
  for (const SizeRule& rule : grids) {
    if (blocks_of(rule.applied_to(largest.own)) <=
        finding.most_blocks.value_or(std::numeric_limits<int>::max()))
      rules.push_back(rule);
  }
}

/// The own sizes come first.
std::vector<SizeRule> rules_to_time(const SizeFinding& finding, const ReplayedLaunch& largest) {
  std::vector<SizeRule> rules{{}};
  for (const Extent& block : finding.blocks) {
    const bool is_own = block == block_extent(largest.own);
    if (!has_power_of_two(block) && !is_own) continue;
    if (finding.verdict == SizeVerdict::GridStride) {
      add_grids(rules, block, finding, largest);
    } else if (!is_own) {
      rules.push_back({block, finding.verdict == SizeVerdict::BlockPerItem
                                  ? SizeRule::Grid::Same
                                  : SizeRule::Grid::Threads});
    }
  }
  return rules;
}

/// A configuration is a position among the rules.
class ReplayEvaluator final : public IEvaluator {
 public:
  ReplayEvaluator(Experiments& experiments, std::span<const SizeRule> rules)
      : experiments_(experiments), rules_(rules) {}

  [[nodiscard]] std::size_t capacity() const override { return 16; }

  void submit(const std::vector<Parameters>& group, Engine& engine) override {
    std::vector<Parameters> entrants;
    if (const TrialRecord* const leader = engine.results().leader())
      entrants.push_back(leader->parameters);
    for (const Parameters& parameters : group) {
      const CheckResult result = contradiction_ ? CheckResult{CheckResult::Kind::Illegal}
                                                : experiments_.on_all(rule_of(parameters));
      if (result.is_same()) {
        entrants.push_back(parameters);
        continue;
      }
      if (result.kind != CheckResult::Kind::Illegal) contradiction_ = rule_of(parameters);
      engine.record({parameters, result.kind == CheckResult::Kind::Illegal ? TrialOutcome::Illegal
                                                                           : TrialOutcome::Wrong});
    }
    engine.record_race(timed(entrants, rounds_in_the_search, engine));
  }

  void submit_final(const std::vector<Parameters>& finalists, Engine& engine) override {
    if (std::vector<TrialRecord> trials = timed(finalists, rounds_between_finalists, engine);
        !trials.empty())
      engine.record_final(std::move(trials));
  }

  [[nodiscard]] const SizeRule& rule_of(const Parameters& parameters) const {
    return rules_[parameters.find(rule_parameter)->as<std::size_t>()];
  }
  [[nodiscard]] const std::optional<SizeRule>& contradiction() const { return contradiction_; }

 private:
  /// A failure among sizes that passed their checks ends the search.
  std::vector<TrialRecord> timed(const std::vector<Parameters>& entrants, int rounds,
                                 Engine& engine) {
    std::vector<SizeRule> rules;
    rules.reserve(entrants.size());
    for (const Parameters& parameters : entrants) rules.push_back(rule_of(parameters));
    const std::vector<std::vector<double>> times = experiments_.times_us(rules, rounds);
    if (times.empty()) {
      contradiction_ = contradiction_.value_or(rules.empty() ? SizeRule{} : rules.back());
      engine.record_loss_of_device();
    }
    std::vector<TrialRecord> trials;
    trials.reserve(times.size());
    for (std::size_t i = 0; i < times.size(); ++i)
      trials.push_back(
          {.parameters = entrants[i], .measurements = {{time_measurement, {times[i]}}}});
    return trials;
  }

  Experiments& experiments_;
  std::span<const SizeRule> rules_;
  std::optional<SizeRule> contradiction_;
};

}  // namespace

BestSize find_best_size(Experiments& experiments, const SizeFinding& finding) {
  if (finding.verdict == SizeVerdict::Fixed || finding.verdict == SizeVerdict::Unknown) return {};
  const std::vector<SizeRule> rules = rules_to_time(finding, experiments.largest());
  ReplayEvaluator evaluator{experiments, rules};
  Observer silent;
  Engine engine{{.space = Space{}.add_range(rule_parameter, 0, std::ssize(rules) - 1),
                 .first = Parameters{{rule_parameter, 0}},
                 .search = {.searcher = exhaustive_search, .stop = {.trials = rules.size()}},
                 .finals = {.most = 4, .within = 1.05, .always_has_default = true}},
                silent};
  engine.run(evaluator);
  const std::optional<TrialRecord> best = engine.best();
  if (evaluator.contradiction() || !best) return {.contradiction = evaluator.contradiction()};
  const double gain = best->default_us / best->time_us();
  return gain < least_gain ? BestSize{} : BestSize{evaluator.rule_of(best->parameters), gain};
}

}  // namespace launchfit::detail::inline survey
