#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "support/interrupt.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/histories.hpp"
#include "tools/command/output.hpp"
#include "tuning/evaluate/recorded.hpp"

namespace launchfit::tools {
namespace {

struct Tally {
  std::vector<double> fractions{};
  std::size_t evaluations = 0;
  std::optional<Observation> best{};

  void add(const Replay& replay) {
    fractions.push_back(replay.fraction);
    evaluations += replay.asked.size();
    for (const Observation& result : replay.asked) {
      if (result.time_us && (!best || result.time_us < best->time_us)) best = result;
    }
  }

  [[nodiscard]] double mean(double total) const {
    return total / static_cast<double>(fractions.size());
  }
};

void print(const ReplayArguments& arguments, const Recording& recording, const Tally& tally) {
  const std::size_t count = recording.space().model().table->rows.size();
  const double mean_fraction =
      tally.mean(std::accumulate(tally.fractions.begin(), tally.fractions.end(), 0.0));
  const double evaluations = tally.mean(static_cast<double>(tally.evaluations));
  if (arguments.json) {
    Json best;
    if (tally.best)
      best = {{"parameters", to_json(tally.best->parameters)},
              {"time_us", tally.best->time_us.value_or(0)}};
    print_json({{"mean_fraction", mean_fraction},
                {"fractions", tally.fractions},
                {"mean_evaluations", evaluations},
                {"search", arguments.search},
                {"configurations", count},
                {"optimum_us", recording.optimum_us()},
                {"best", best},
                {"interrupted", is_interrupted()}});
    return;
  }
  const auto [worst, best] = std::ranges::minmax(tally.fractions);
  print_table({{"configurations", std::to_string(count)},
               {"recorded optimum", fmt::format("{:.6g} us", recording.optimum_us())},
               {"search", fmt::format("{}, {} seeds, {:g} evaluations each", arguments.search,
                                      tally.fractions.size(), evaluations)},
               {"fraction of the optimum",
                fmt::format("{:.4f} (from {:.4f} to {:.4f})", mean_fraction, worst, best)},
               {"best found", tally.best ? tally.best->parameters.text() : "nothing that ran"}});
}

}  // namespace

ExitStatus replay(const ReplayArguments& arguments) {
  const std::map<std::string, MakeSearcher> searchers{
      {"model", model_search}, {"random", random_search}, {"exhaustive", exhaustive_search}};
  const Recording recording{read_and_warn(arguments.space)};
  const SpaceModel& model = recording.space().model();
  SearchOptions options{
      .searcher = searchers.at(arguments.search),
      .seed = static_cast<std::uint64_t>(arguments.first_seed),
      .history = read_histories(arguments.history, arguments.space, model,
                                model.table->rows.front(), arguments.search == "model"),
      .stop = {.trials = static_cast<std::size_t>(arguments.budget),
               .interrupted = is_interrupted}};
  catch_first_interrupt();
  Tally tally;
  do {
    const Replay run = recording.replay(options, static_cast<std::size_t>(arguments.group));
    if (!run.asked.empty() || tally.fractions.empty()) tally.add(run);
    ++options.seed;
  } while (!is_interrupted() && std::ssize(tally.fractions) < arguments.seeds);
  print(arguments, recording, tally);
  if (!is_interrupted()) return Done;
  print_message("warning", "interrupted; these are the results so far");
  return No;
}

}  // namespace launchfit::tools
