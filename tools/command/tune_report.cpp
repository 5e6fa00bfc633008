#include "tools/command/tune_report.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/join.hpp"
#include "support/text.hpp"
#include "tools/command/output.hpp"
#include "tuning/engine/summary.hpp"
#include "tuning/evaluate/workers/measurements.hpp"

namespace launchfit::tools {
namespace {

/// Earlier releases' journals do not say. Then a problem with no outputs has had an input written.
OutputChecks checks_of(const Workload& workload, const Engine& engine, const TrialRecord& best) {
  OutputChecks checks = engine.checks();
  if (!checks.empty() || !best.error) return checks;
  const ResultTable& results = engine.results();
  const char* const otherwise =
      results.reference() == results.of_default() ? checked_by_default : checked_by_stand_in;
  for (const Argument& argument : workload.problem().arguments) {
    if (argument.is_checked)
      checks[argument.name] = argument.reference ? checked_by_reference : otherwise;
  }
  return checks.empty() ? OutputChecks{{"written inputs", otherwise}} : checks;
}

std::vector<std::string> outputs_checked_by(const OutputChecks& checks, std::string_view against) {
  std::vector<std::string> outputs;
  for (const auto& [output, own] : checks) {
    if (own == against) outputs.push_back(output);
  }
  return outputs;
}

/// The least trustworthy of those that were checked at all.
const char* weakest_check(const OutputChecks& checks) {
  for (const char* const against :
       {checked_by_stand_in, checked_by_default, checked_by_reference}) {
    if (!outputs_checked_by(checks, against).empty()) return against;
  }
  return checked_by_nothing;
}

void print_checks(const OutputChecks& checks, const std::string& stand_in) {
  const auto print = [&](const char* against, const std::string& words) {
    const std::vector<std::string> outputs = outputs_checked_by(checks, against);
    if (!outputs.empty())
      fmt::print("{}\n", format_table({{fmt::format("{}: {}.", words, fmt::join(outputs, ", "))}}));
  };
  print(checked_by_reference, "Outputs that were checked against the problem's references");
  print(checked_by_default,
        "Outputs that were checked against the default configuration's, with no reference given");
  print(checked_by_stand_in, fmt::format("Outputs that were checked against those of {}, with no "
                                         "reference given and a default configuration that failed",
                                         stand_in));
  print(checked_by_nothing, "Outputs that were NOT checked");
  if (checks.empty()) fmt::print("Outputs were NOT checked.\n");
}

std::string energy_text(double joules) {
  return joules > 0 ? fmt::format("{:.4g} mJ", 1e3 * joules) : "-";
}

/// Over several sizes, their geometric mean.
Rate mean_rate(const Workload& workload, double time_us) {
  const std::vector<Instance>& instances = workload.instances();
  return {geometric_mean(
              instances.size(),
              [&](std::size_t size) { return rate_of(instances[size].size(), time_us).value; }),
          rate_of(workload.instance().size(), time_us).unit};
}

void print_top_ten(const Workload& workload, const Engine& engine, const TrialList& trials,
                   const std::set<std::string>& varying) {
  const bool has_energy = workload.objective().needs_energy();
  std::vector<Metric> metrics = workload.problem().metrics;
  std::erase_if(metrics, [&](const Metric& metric) {
    return !has_energy && reads_energy(metric, workload.problem());
  });
  Row heads{"time", "spread", "registers"};
  if (has_energy) heads.emplace_back("energy");
  if (metrics.empty()) heads.push_back(mean_rate(workload, 1).unit);
  std::ranges::transform(metrics, std::back_inserter(heads), &Metric::name);
  heads.emplace_back(workload.objective().is_time() ? "fastest configurations"
                                                    : "best configurations");
  std::vector<Row> rows{heads};
  const std::optional<TrialRecord> best = engine.best();
  for (const auto& [trial, latest, spread, registers] : top_ten(trials, best, engine.finalists())) {
    Row row{time_text(latest->time_us()), spread ? fmt::format("{:.1f}%", 100 * *spread) : "-",
            registers ? std::to_string(*registers) : "-"};
    if (has_energy) row.push_back(energy_text(latest->measurement(energy_measurement).value));
    if (metrics.empty())
      row.push_back(fmt::format("{:.4g}", mean_rate(workload, latest->time_us()).value));
    for (const Metric& metric : metrics) {
      const std::optional<double> value = workload.metric_of(metric, *latest);
      row.push_back(value ? fmt::format("{:.5g}", *value) : "-");
    }
    row.push_back(text_of(trial->parameters, varying));
    rows.push_back(row);
  }
  print_table(rows);
  fmt::print("\n");
}

void print_pareto_front(const Engine& engine, const TrialList& trials,
                        const std::set<std::string>& varying) {
  std::vector<Row> rows{
      {"time", "energy", "Pareto front: no other configuration beats these in both"}};
  for (const auto& [trial, time_us, energy_j, is_on_front] : energy_points(trials, engine.best())) {
    if (is_on_front)
      rows.push_back(
          {time_text(time_us), energy_text(energy_j), text_of(trial->parameters, varying)});
  }
  if (rows.size() == 1) return;
  print_table(rows);
  fmt::print("\n");
}

/// Adds the energy, if it was measured, and any metrics.
Json with_measurements(Json object, const Workload& workload, const TrialRecord& trial) {
  if (const double energy_j = trial.measurement(energy_measurement).value; energy_j > 0)
    object["energy_j"] = energy_j;
  if (!workload.problem().metrics.empty()) object["metrics"] = metrics_of(workload, trial);
  return object;
}

Json top_ten_json(const Workload& workload, const Engine& engine) {
  const TrialList trials = list_of(engine.results().trials());
  const std::optional<TrialRecord> best = engine.best();
  Json rows = Json::array();
  for (const auto& [trial, latest, spread, registers] : top_ten(trials, best, engine.finalists())) {
    const Rate rate = mean_rate(workload, latest->time_us());
    rows.push_back(with_measurements({{"parameters", to_json(trial->parameters)},
                                      {"time_us", latest->time_us()},
                                      {"spread", spread ? Json(*spread) : Json{}},
                                      {"registers", registers ? Json(*registers) : Json{}},
                                      {"rate", rate.value},
                                      {"unit", rate.unit}},
                                     workload, *latest));
  }
  return rows;
}

/// A row for each of the commonest causes of that outcome, with an example.
void add_failures(const TrialList& trials, const std::set<std::string>& varying,
                  const OutcomeNames& names, std::vector<Row>& rows) {
  constexpr std::size_t most_causes = 5;
  std::map<std::string, TrialList> by_cause;
  for (const TrialRecord* trial : trials) {
    if (trial->outcome == names.outcome) by_cause[cause_of(*trial)].push_back(trial);
  }
  std::multimap<std::size_t, const TrialRecord*, std::greater<>> commonest_first;
  for (const auto& [cause, alike] : by_cause) commonest_first.emplace(alike.size(), alike.front());
  std::size_t shown = 0;
  std::size_t others = 0;
  for (const auto& [count, example] : commonest_first) {
    if (shown++ >= most_causes) {
      others += count;
      continue;
    }
    rows.push_back({"", std::to_string(count),
                    fmt::format("{}, such as {}: {}", names.words,
                                text_of(example->parameters, varying), example->message)});
  }
  if (others > 0)
    rows.push_back({"", std::to_string(others), fmt::format("{}, for other reasons", names.words)});
}

void print_comparison(const Workload& workload, const ResultTable& results,
                      const TrialRecord& best) {
  const Parameters& first = workload.default_configuration();
  const bool has_default = best.default_us > 0;
  std::vector<Row> rows{{"", "default", "best"}};
  for (const auto& [name, value] : first)
    rows.push_back({name, value.text(), best.parameters.find(name)->text()});
  Row blocks{"block", "-"};
  Row grids{"grid", "-"};
  blocks.resize(has_default ? 1 : 2);
  grids.resize(blocks.size());
  for (const Parameters* parameters : {&first, &best.parameters}) {
    if (parameters == &first && !has_default) continue;
    const LaunchConfiguration sizes = workload.launch_of(*results.find(*parameters));
    blocks.push_back(extent_text(sizes.block_x, sizes.block_y, sizes.block_z));
    grids.push_back(extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z));
  }
  rows.insert(rows.end(), {{},
                           blocks,
                           grids,
                           {"time", has_default ? time_text(best.default_us) : "failed",
                            time_text(best.time_us())}});
  if (has_default)
    rows.push_back({"speed-up", "", fmt::format("{:.2f}x", best.default_us / best.time_us())});
  print_table(rows);
  fmt::print("\n");
}

Json tuning_json(const TuneArguments& arguments, const Workload& workload,
                 const SourceTuning& tuning) {
  const Engine& engine = *tuning.engine;
  const ResultTable& results = engine.results();
  const std::optional<TrialRecord> best = engine.best();
  Json counts = Json::object();
  for (const OutcomeNames& names : trial_outcomes) counts[names.key] = results.count(names.outcome);
  Json report{{"device", tuning.device.name},
              {"tool", workload.problem().tool},
              {"configurations", results.trials().size()},
              {"resumed", engine.resumed()},
              {"timed_once", results.twins()},
              {"fates", counts},
              {"seconds", engine.elapsed_seconds()},
              {"stop_reason", to_string(engine.stop_reason())},
              {"cache", arguments.cold ? "cold" : "warm"},
              {"objective", workload.objective().name()},
              {"default",
               {{"parameters", to_json(workload.default_configuration())}, {"time_us", nullptr}}},
              {"best", nullptr}};
  if (!best) return report;
  if (best->default_us > 0) report["default"]["time_us"] = best->default_us;
  report["best"] = with_measurements(
      {{"parameters", to_json(best->parameters)}, {"time_us", best->time_us()}}, workload, *best);
  for (const TunedVariant& winner : tuning.winners) {
    if (tuning.winners.size() > 1)
      report["best"]["time_us_by_size"][size_text(winner.size)] = winner.time_us.value_or(0);
  }
  report["best"].update(
      to_json(workload.launch_of(*results.find(best->parameters)), Origin::Tuned));
  const OutputChecks checks = checks_of(workload, engine, *best);
  report["checked_against"] = weakest_check(checks);
  report["outputs"] = checks;
  report["top"] = top_ten_json(workload, engine);
  report["profile"] = arguments.output;
  return report;
}

}  // namespace

std::map<std::string, double> metrics_of(const Workload& workload, const TrialRecord& trial) {
  std::map<std::string, double> values;
  for (const Metric& metric : workload.problem().metrics) {
    if (const std::optional<double> value = workload.metric_of(metric, trial);
        value && std::isfinite(*value))
      values[metric.name] = *value;
  }
  return values;
}

void print_compile_report(const TuneArguments& arguments, const std::string& architecture,
                          const CompileReport& report) {
  const std::string cache = KernelCache::from_environment().folder().string();
  if (arguments.json) {
    print_json({{"architecture", architecture},
                {"compiled", report.compiled},
                {"from_cache", report.cached},
                {"failed", report.refused},
                {"cache", cache},
                {"interrupted", report.was_interrupted}});
    return;
  }
  print_table({{"compiled for " + architecture,
                fmt::format("{} ({} from the cache)", report.compiled, report.cached)},
               {"failed", std::to_string(report.refused)},
               {"cache", cache.empty() ? "none" : cache}});
}

void print_tuning_report(const TuneArguments& arguments, const Workload& workload,
                         const SourceTuning& tuning) {
  if (arguments.json) {
    print_json(tuning_json(arguments, workload, tuning));
    return;
  }
  const Engine& engine = *tuning.engine;
  const ResultTable& results = engine.results();
  const std::optional<TrialRecord> best = engine.best();
  const TrialList trials = list_of(results.trials());
  const std::set<std::string> varying = varying_names(trials);
  if (best) {
    print_comparison(workload, results, *best);
    print_top_ten(workload, engine, trials, varying);
    print_pareto_front(engine, trials, varying);
  }
  fmt::print("{} configurations in {:.1f} s on {}:\n", results.trials().size(),
             engine.elapsed_seconds(), tuning.device.name);
  std::vector<Row> rows;
  for (const OutcomeNames& names : trial_outcomes) {
    if (names.outcome != TrialOutcome::Measured) {
      add_failures(trials, varying, names, rows);
    } else if (const std::size_t count = results.count(names.outcome); count > 0) {
      rows.push_back({"", std::to_string(count), names.words});
    }
  }
  if (results.twins() > 0)
    rows.push_back({"", std::to_string(results.twins()),
                    "of all these shared another's binary and launch, and so its result"});
  print_table(rows);
  if (!best) return;
  print_checks(checks_of(workload, engine, *best),
               text_of(results.reference()->parameters, varying));
  if (const std::string objective = workload.objective_text(); !objective.empty())
    fmt::print("{}\n", format_table({{"The objective was " + objective + "."}}));
  if (workload.instances().size() > 1)
    fmt::print("Figures are geometric means over the sizes, and the grid is the first size's.\n");
  fmt::print(
      "Times are of one {} inside a CUDA graph, {}.\nThe profile is {}.\n",
      workload.problem().program.calls.size() > 1 ? "launch of the whole sequence" : "launch",
      arguments.cold ? "cold: L2 was flushed before each"
                     : "warm: L2 holds what the last launch left",
      arguments.output);
}

}  // namespace launchfit::tools
