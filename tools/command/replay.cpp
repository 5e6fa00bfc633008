#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <numeric>

#include <nlohmann/json.hpp>

#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tuning/formats/results_file.hpp"
#include "tuning/search/experience.hpp"
#include "tuning/search/replay.hpp"

namespace launchfit::tools {
namespace {

using namespace detail;

volatile std::sig_atomic_t is_interrupted = 0;

/// A second Ctrl-C ends the program at once.
void catch_first_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { is_interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

History read_and_warn(const std::string& file) {
  ResultsFile read = read_results(file);
  if (read.is_unfinished) {
    print_message(
        "warning",
        fmt::format(
            "{}: breaks off, as an interrupted run's cache does; its {} whole records are used",
            file, read.results.size()));
  }
  if (std::ranges::none_of(read.results,
                           [](const Observation& result) { return result.time_us.has_value(); })) {
    throw InputError(file + ": has no result with a time; name a file of measured results");
  }
  return std::move(read.results);
}

std::vector<History> read_histories(const ReplayArguments& arguments, const SpaceModel& space) {
  if (arguments.history.size() > most_histories) {
    throw InputError(fmt::format("--history names {} files, and the limit is {}; leave some out",
                                 arguments.history.size(), most_histories));
  }
  std::vector<History> histories;
  for (const std::string& file : arguments.history) {
    histories.push_back(read_and_warn(file));
    if (translate(histories.back(), space, space.table->rows.front()).points.empty()) {
      throw InputError(
          fmt::format("{}: shares no configuration with {}; name results of the same kernel", file,
                      arguments.space));
    }
    std::error_code unknown;
    if (std::filesystem::equivalent(file, arguments.space, unknown)) {
      print_message("warning", file + ": is the space itself, so the searcher knows the answer");
    }
  }
  if (!histories.empty() && arguments.search != "model")
    print_message("warning", "only --search model uses --history");
  return histories;
}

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
                {"interrupted", is_interrupted != 0}});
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
  SearchOptions options{.searcher = searchers.at(arguments.search),
                        .seed = static_cast<std::uint64_t>(arguments.first_seed),
                        .history = read_histories(arguments, recording.space().model()),
                        .stop = {.trials = static_cast<std::size_t>(arguments.budget),
                                 .interrupted = [] { return is_interrupted != 0; }}};
  catch_first_interrupt();
  Tally tally;
  do {
    const Replay run = recording.replay(options, static_cast<std::size_t>(arguments.group));
    if (!run.asked.empty() || tally.fractions.empty()) tally.add(run);
    ++options.seed;
  } while (is_interrupted == 0 && std::ssize(tally.fractions) < arguments.seeds);
  print(arguments, recording, tally);
  if (is_interrupted == 0) return Done;
  print_message("warning", "interrupted; these are the results so far");
  return No;
}

}  // namespace launchfit::tools
