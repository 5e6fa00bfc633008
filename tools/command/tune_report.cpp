#include "tools/command/tune_report.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/text.hpp"
#include "tools/command/output.hpp"
#include "tuning/engine/summary.hpp"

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

void print_top_ten(const Workload& workload, const Engine& engine, const TrialList& trials,
                   const std::set<std::string>& varying) {
  const ProblemSize& size = workload.instance().size();
  std::vector<Row> rows{
      {"time", "spread", "registers", rate_of(size, 1).unit, "fastest configurations"}};
  for (const auto& [trial, time_us, spread, registers] :
       top_ten(trials, engine.best(), engine.finalists())) {
    rows.push_back({time_text(time_us), spread ? fmt::format("{:.1f}%", 100 * *spread) : "-",
                    registers ? std::to_string(*registers) : "-",
                    fmt::format("{:.4g}", rate_of(size, time_us).value),
                    text_of(trial->parameters, varying)});
  }
  print_table(rows);
  fmt::print("\n");
}

Json top_ten_json(const Workload& workload, const Engine& engine) {
  const TrialList trials = list_of(engine.results().trials());
  Json rows = Json::array();
  for (const auto& [trial, time_us, spread, registers] :
       top_ten(trials, engine.best(), engine.finalists())) {
    const Rate rate = rate_of(workload.instance().size(), time_us);
    rows.push_back({{"parameters", to_json(trial->parameters)},
                    {"time_us", time_us},
                    {"spread", spread ? Json(*spread) : Json{}},
                    {"registers", registers ? Json(*registers) : Json{}},
                    {"rate", rate.value},
                    {"unit", rate.unit}});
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

LaunchConfiguration sizes_of(const Workload& workload, const Parameters& parameters) {
  return sizes_for(workload.instance().geometry(parameters), workload.instance().size()).sizes;
}

void print_comparison(const Workload& workload, const TrialRecord& best) {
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
    const LaunchConfiguration sizes = sizes_of(workload, *parameters);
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
              {"default",
               {{"parameters", to_json(workload.default_configuration())}, {"time_us", nullptr}}},
              {"best", nullptr}};
  if (!best) return report;
  if (best->default_us > 0) report["default"]["time_us"] = best->default_us;
  report["best"] = {{"parameters", to_json(best->parameters)}, {"time_us", best->time_us()}};
  report["best"].update(to_json(sizes_of(workload, best->parameters), Origin::Tuned));
  const OutputChecks checks = checks_of(workload, engine, *best);
  report["checked_against"] = weakest_check(checks);
  report["outputs"] = checks;
  report["top"] = top_ten_json(workload, engine);
  report["profile"] = arguments.output;
  return report;
}

}  // namespace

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
    print_comparison(workload, *best);
    print_top_ten(workload, engine, trials, varying);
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
  fmt::print("Times are of one launch inside a CUDA graph, {}.\nThe profile is {}.\n",
             arguments.cold ? "cold: L2 was flushed before each"
                            : "warm: L2 holds what the last launch left",
             arguments.output);
}

}  // namespace launchfit::tools
