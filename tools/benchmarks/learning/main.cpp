// Scores what learning finds against an exhaustive sweep in the same run.

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <chrono>
#include <string_view>

#include "support/table.hpp"
#include "tools/benchmarks/learning/client.hpp"
#include "tools/benchmarks/learning/idle.hpp"
#include "tools/benchmarks/learning/sweep.hpp"

namespace launchfit::benchmarks {
namespace {

using detail::Row;

/// Prints a table, adds its figures to `summary`, and gives the sweep's best sizes.
std::vector<Sizes> score_alone(Bench& bench, const std::string& title, const Job& job,
                               const std::vector<Learned>& results, const std::string& target,
                               std::vector<Row>& summary) {
  std::vector<Row> rows{
      {"kernel", "sweep's best", "us", "learned", "score", "occupancy's", "lost"}};
  std::vector<Sizes> best;
  std::vector<double> scores;
  std::vector<double> unaided;
  double worst = 0;
  double most_lost = 0;
  for (const KernelInfo& kernel : assorted::kernels()) {
    const Learned& learned = results[best.size()];
    const Sizes occupancy = Bench::occupancy_sizes(kernel, job.most_items(kernel));
    Sweep sweep{Bench::all_sizes(kernel, job.most_items(kernel)),
                {learned.sizes, occupancy},
                alone(bench, kernel, job.spread)};
    // Trials that were faster do not make up for those that were slower.
    double lost = 0;
    for (const Sizes sizes : learned.tried) {
      lost += std::max(0.0, sweep.time(sizes) / sweep.time(occupancy) - 1);
    }
    most_lost = std::max(most_lost, lost);
    worst = std::max(worst, sweep.time(learned.sizes) / sweep.time(occupancy));
    rows.push_back({kernel.name, text(best.emplace_back(sweep.best())),
                    fmt::format("{:.1f}", sweep.time(sweep.best())), text(learned.sizes),
                    text(scores.emplace_back(sweep.score(learned.sizes))),
                    text(unaided.emplace_back(sweep.score(occupancy))),
                    fmt::format("{:.0f}", lost)});
  }
  fmt::print("{}\n{}\n\n", title, detail::format_table(rows));
  summary.push_back({title + ": learned / best", text(geometric_mean(scores)), target});
  summary.push_back({"  occupancy / best", text(geometric_mean(unaided))});
  summary.push_back({"  worst kernel's time / occupancy's", text(worst), "at most 1.03"});
  summary.push_back(
      {"  most launches lost to exploring", fmt::format("{:.0f}", most_lost), "under 100"});
  return best;
}

void score_crowd(Bench& bench, const std::vector<Learned>& results,
                 const std::vector<Sizes>& best_alone, std::vector<Row>& summary) {
  std::vector<Row> rows{{"kernel", "sweep's best", "us", "learned", "score", "idle best's",
                         "occupancy's", "launches"}};
  std::vector<double> scores;
  std::vector<double> idle;
  std::vector<double> unaided;
  for (const KernelInfo& kernel : assorted::kernels()) {
    const Learned& learned = results[scores.size()];
    const Sizes alone = best_alone[scores.size()];
    const Sizes occupancy = Bench::occupancy_sizes(kernel, kernel.items);
    const auto measure = [&](Sizes sizes, int effort) {
      const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{4 * effort};
      return bench.run_crowd(
          kernel, [=] { return sizes; },
          [=](int own) { return own == 0 || std::chrono::steady_clock::now() < end; });
    };
    Sweep sweep{Bench::all_sizes(kernel, kernel.items), {learned.sizes, alone, occupancy}, measure};
    rows.push_back(
        {kernel.name, text(sweep.best()), fmt::format("{:.1f}", sweep.time(sweep.best())),
         text(learned.sizes), text(scores.emplace_back(sweep.score(learned.sizes))),
         text(idle.emplace_back(sweep.score(alone))),
         text(unaided.emplace_back(sweep.score(occupancy))), std::to_string(learned.launches)});
  }
  fmt::print("8 threads\n{}\n\n", detail::format_table(rows));
  summary.push_back(
      {"8 threads: learned / best throughput", text(geometric_mean(scores)), "at least 0.95"});
  summary.push_back(
      {"  the idle GPU's best sizes / best", text(geometric_mean(idle)), "below that"});
  summary.push_back({"  occupancy / best", text(geometric_mean(unaided))});
}

void run() {
  const Job steady{.launches = 120, .has_budget = true};
  const Job unwaited{.launches = 120, .launches_to_a_wait = 120};
  const Job varying{.launches = 1000, .spread = 0.3, .has_budget = true};

  // All the learning comes first, so that the sweeps add nothing to the memory that it is seen to
  // take.
  Bench bench;
  const LaunchCosts costs = measure_launch_costs(bench);
  const std::vector<Learned> from_steady = learn_alone(bench, steady);
  const std::vector<Learned> from_unwaited = learn_alone(bench, unwaited);
  const std::vector<Learned> from_varying = learn_alone(bench, varying);
  const std::vector<Learned> from_crowd = learn_in_a_crowd(bench);
  const double memory = note_memory_growth();
  learn_without_end(bench);
  const double most_memory = note_memory_growth();

  std::vector<Row> summary{{"geometric means over the kernels", "measured", "target"}};
  const std::vector<Sizes> best =
      score_alone(bench, "alone, 120 launches", steady, from_steady, "at least 0.98", summary);
  score_alone(bench, "alone, 120 launches queued at once", unwaited, from_unwaited, "", summary);
  score_alone(bench, "work varying by 30%, 1,000 launches", varying, from_varying, "at least 0.97",
              summary);
  score_crowd(bench, from_crowd, best, summary);
  summary.push_back(
      {fmt::format("settled look-up and launch / bare launch of {:.2f} us", costs.bare_after),
       text(costs.settled / costs.bare_after), "at most 1.25"});
  summary.push_back(
      {fmt::format("  / bare launch before CUPTI was loaded, of {:.2f} us", costs.bare_before),
       text(costs.settled / costs.bare_before), "at most 1.25"});
  summary.push_back({"growth of resident memory, with CUPTI's, in MB",
                     fmt::format("{:.1f}", memory), "under 32"});
  summary.push_back({"  with 4,800 bands to learn, over 1,000,000 launches",
                     fmt::format("{:.1f}", most_memory), "under 32"});
  fmt::print("{}\n", detail::format_table(summary));
}

}  // namespace
}  // namespace launchfit::benchmarks

int main(int count, char** words) try {
  const bool is_idle_case = count == 2 && std::string_view{words[1]} == "idle";
  if (count > 1 && !is_idle_case) {
    std::fprintf(stderr, "usage: %s [idle]\n", words[0]);
    return 2;
  }
  is_idle_case ? launchfit::benchmarks::score_idle_learning() : launchfit::benchmarks::run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
