// Scores the searchers on exhaustively measured spaces, and times them on a huge one. Needs no GPU.

#include <spdlog/fmt/fmt.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <numeric>
#include <set>

#include "support/clock.hpp"
#include "support/table.hpp"
#include "tuning/evaluate/recorded.hpp"

namespace launchfit::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::size_t, 4> budgets{10, 16, 50, 100};
constexpr std::uint64_t seeds = 40;
constexpr const char* all_kernels = "(all)";

/// Notes how long each suggestion takes, with the observation before it.
class TimedSearcher final : public ISearcher {
 public:
  TimedSearcher(std::unique_ptr<ISearcher> inner, std::vector<double>& milliseconds)
      : inner_(std::move(inner)), milliseconds_(milliseconds) {}

  std::vector<Parameters> propose(std::size_t most) override {
    const double started = steady_seconds() - std::exchange(observing_, 0);
    std::vector<Parameters> proposals = inner_->propose(most);
    milliseconds_.push_back(1e3 * (steady_seconds() - started));
    return proposals;
  }

  void observe(const Observation& result) override {
    const double started = steady_seconds();
    inner_->observe(result);
    observing_ += steady_seconds() - started;
  }

 private:
  std::unique_ptr<ISearcher> inner_;
  std::vector<double>& milliseconds_;
  double observing_ = 0;
};

std::string describe_times(std::vector<double> milliseconds) {
  std::ranges::sort(milliseconds);
  const auto count = static_cast<double>(milliseconds.size());
  return fmt::format("mean {:.2f} ms, 99th percentile {:.2f}, longest {:.2f}",
                     std::accumulate(milliseconds.begin(), milliseconds.end(), 0.0) / count,
                     milliseconds[milliseconds.size() * 99 / 100], milliseconds.back());
}

/// Twelve parameters of ten values, all tied together by constraints.
Space huge_space() {
  Space space;
  for (int i = 0; i < 12; ++i) {
    space.add(fmt::format("p{}", i), {1, 2, 3, 4, 6, 8, 12, 16, 24, 32});
    if (i == 0) continue;
    space.require("neighbours fit", {fmt::format("p{}", i - 1), fmt::format("p{}", i)},
                  [](int a, int b) { return a * b <= 256; });
  }
  return space;
}

/// Comes first, so that the peak of memory is its own.
void time_huge_space() {
  constexpr int evaluations = 2000;
  const double started = steady_seconds();
  std::vector<double> milliseconds;
  TimedSearcher searcher{model_search({huge_space()}), milliseconds};
  double first_seconds = 0;
  for (int i = 0; i < evaluations; ++i) {
    const Parameters point = searcher.propose(1).at(0);
    if (i == 0) first_seconds = steady_seconds() - started;
    double cost = 1;
    for (int best = 1; const auto& [name, value] : point)
      cost += std::abs(std::log(value.as<double>() / best++));
    searcher.observe({point, cost});
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print(
      "A space of 10^12 points, and a made-up cost\n  First candidate: {:.3f} s (target 1)\n"
      "  Peak memory of the process: {:.0f} MB (target 100)\n  {} suggestions: {} (target 50)\n",
      first_seconds, static_cast<double>(usage.ru_maxrss) * 1024 / 1e6, evaluations,
      describe_times(milliseconds));
}

struct Contestant {
  std::string title;
  MakeSearcher searcher;
  bool is_warm = false;
  std::size_t group = 1;
  std::map<std::string, std::array<double, budgets.size()>> totals{};  ///< By kernel.
  std::vector<double> milliseconds{};
};

void score(Contestant& contestant, const std::string& kernel, const Recording& recording,
           const std::vector<History>& others) {
  SearchOptions options{.searcher =
                            [&](const SearchStart& start) {
                              return std::make_unique<TimedSearcher>(contestant.searcher(start),
                                                                     contestant.milliseconds);
                            },
                        .history = contestant.is_warm ? others : std::vector<History>{},
                        .stop = {.trials = budgets.back()}};
  for (options.seed = 0; options.seed < seeds; ++options.seed) {
    const History asked = recording.replay(options, contestant.group).asked;
    for (std::size_t i = 0; i < budgets.size(); ++i) {
      double best = 0;
      for (std::size_t trial = 0; trial < std::min(budgets[i], asked.size()); ++trial) {
        if (const auto& time = asked[trial].time_us)
          best = std::max(best, recording.optimum_us() / *time);
      }
      for (const std::string& name : {kernel, std::string{all_kernels}})
        contestant.totals[name][i] += best / seeds;
    }
  }
}

/// `folder` has a folder for each kernel, with a results file for each GPU.
void score_spaces(const fs::path& folder) {
  std::vector<Contestant> contestants{{"random", random_search},
                                      {"model", model_search},
                                      {"model, 16 at a time", model_search, false, 16},
                                      {"model, with the other GPUs", model_search, true},
                                      {"the same, 16 at a time", model_search, true, 16}};
  std::map<std::string, int> spaces;
  for (const fs::path& kernel : std::set<fs::path>{fs::directory_iterator{folder}, {}}) {
    if (!fs::is_directory(kernel)) continue;
    std::vector<History> gpus;
    for (const fs::path& file : std::set<fs::path>{fs::directory_iterator{kernel}, {}})
      gpus.push_back(read_history(file));
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      ++spaces[kernel.filename()];
      ++spaces[all_kernels];
      std::vector<History> others = gpus;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
      const Recording recording{gpus[i]};
      for (Contestant& contestant : contestants)
        score(contestant, kernel.filename(), recording, others);
    }
  }
  if (spaces.empty()) throw InputError(folder.string() + ": holds no kernel's folder of results");
  std::vector<Row> rows{{"search", "kernel", "10", "16", "50", "100", "a proposal"}};
  for (const Contestant& contestant : contestants) {
    for (const auto& [kernel, totals] : contestant.totals) {
      Row& row = rows.emplace_back(Row{contestant.title, kernel});
      for (const double total : totals)
        row.push_back(fmt::format("{:.4f}", total / spaces[kernel]));
      if (kernel == all_kernels) row.push_back(describe_times(contestant.milliseconds));
    }
  }
  fmt::print("\nThe optimum's time over the best found, on {} spaces with {} seeds\n{}\n",
             spaces[all_kernels], seeds, format_table(rows));
}

}  // namespace
}  // namespace launchfit::detail

int main() try {
  launchfit::detail::time_huge_space();
  if (const char* const data = std::getenv("LAUNCHFIT_TEST_DATA")) {
    launchfit::detail::score_spaces(std::filesystem::path{data} / "spaces");
  } else {
    std::puts("\nSKIPPED: the measured spaces, since LAUNCHFIT_TEST_DATA is not set");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
