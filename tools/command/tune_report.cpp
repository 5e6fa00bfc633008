#include "tools/command/tune_report.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/text.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {
namespace {

/// As a key for programs, and in words.
std::pair<const char*, std::string> checked_against(const Workload& workload,
                                                    const ResultTable& results,
                                                    const TrialRecord& best) {
  if (!best.error) return {"nothing", "Outputs were NOT checked."};
  if (!workload.trusts_default())
    return {"reference", "Outputs were checked against the problem's references."};
  if (results.reference() == results.of_default())
    return {"default",
            "With no reference given, outputs were checked against the default configuration's."};
  return {"first",
          fmt::format("With no reference given, and a default configuration that failed, outputs "
                      "were checked against those of {}.",
                      results.reference()->parameters.text())};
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
              {"default",
               {{"parameters", to_json(workload.default_configuration())}, {"time_us", nullptr}}},
              {"best", nullptr}};
  if (!best) return report;
  if (best->default_us > 0) report["default"]["time_us"] = best->default_us;
  report["best"] = {{"parameters", to_json(best->parameters)}, {"time_us", best->time_us()}};
  report["best"].update(to_json(sizes_of(workload, best->parameters), Origin::Tuned));
  report["checked_against"] = checked_against(workload, results, *best).first;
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
  if (best) print_comparison(workload, *best);
  fmt::print("{} configurations in {:.1f} s on {}:\n", results.trials().size(),
             engine.elapsed_seconds(), tuning.device.name);
  std::vector<Row> rows;
  for (const OutcomeNames& names : trial_outcomes) {
    const TrialRecord* const example = results.example(names.outcome);
    if (example == nullptr) continue;
    std::string words = names.words;
    if (names.outcome != TrialOutcome::Measured)
      words += fmt::format(", such as {}: {}", example->parameters.text(), example->message);
    rows.push_back({"", std::to_string(results.count(names.outcome)), words});
  }
  if (results.twins() > 0)
    rows.push_back({"", std::to_string(results.twins()),
                    "of all these shared another's binary and launch, and so its result"});
  print_table(rows);
  if (!best) return;
  fmt::print("{}\nThe profile is {}.\n", checked_against(workload, results, *best).second,
             arguments.output);
}

}  // namespace launchfit::tools
