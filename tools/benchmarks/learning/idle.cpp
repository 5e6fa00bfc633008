#include "tools/benchmarks/learning/idle.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "config/src/table.hpp"
#include "tools/benchmarks/learning/client.hpp"
#include "tools/benchmarks/learning/sweep.hpp"

namespace launchfit::benchmarks {
namespace {

constexpr int runs = 5;

/// For each kernel, the sizes that each run ended with.
std::vector<std::vector<Sizes>> learn_repeatedly(Bench& bench, const Job& job) {
  std::vector<std::vector<Sizes>> sizes(job.kernels.size());
  for (int run = 0; run < runs; ++run) {
    for (std::size_t i = 0; const Learned& learned : learn_alone(bench, job))
      sizes[i++].push_back(learned.sizes);
  }
  return sizes;
}

Sweep::Measure alone(Bench& bench, const KernelInfo& kernel, double spread) {
  return
      [&, spread](Sizes sizes, int /*effort*/) { return bench.time_alone(kernel, sizes, spread); };
}

/// Gives the sweep's best sizes.
std::vector<Sizes> score_against_sweep(Bench& bench, const Job& job) {
  std::vector<detail::Row> rows{
      {"kernel", "sweep's best", "us", "score", "worst run", "its sizes", "occupancy's"}};
  std::vector<Sizes> best;
  std::vector<double> all;
  for (std::vector<Sizes> learned : learn_repeatedly(bench, job)) {
    const KernelInfo& kernel = job.kernels[best.size()];
    learned.push_back(Bench::occupancy_sizes(kernel, kernel.items));
    Sweep sweep{Bench::all_sizes(kernel, kernel.items), learned, alone(bench, kernel, 0)};
    const double unaided = sweep.score(learned.back());
    learned.pop_back();
    const auto score = [&](Sizes sizes) { return sweep.score(sizes); };
    std::vector<double> scores;
    std::ranges::transform(learned, std::back_inserter(scores), score);
    all.insert(all.end(), scores.begin(), scores.end());
    const Sizes worst = std::ranges::min(learned, {}, score);
    rows.push_back({kernel.name, text(best.emplace_back(sweep.best())),
                    fmt::format("{:.1f}", sweep.time(sweep.best())), text(geometric_mean(scores)),
                    text(score(worst)), text(worst), text(unaided)});
  }
  rows.push_back({"all", "", "", text(geometric_mean(all)), text(std::ranges::min(all))});
  fmt::print("{}\n\n", detail::format_table(rows));
  return best;
}

void score_against_own_sizes(Bench& bench, const char* title, const Job& job) {
  std::vector<double> ratios;
  for (std::size_t i = 0; std::vector<Sizes> learned : learn_repeatedly(bench, job)) {
    const Sizes own = job.own_sizes[i];
    Sweep sweep{{own}, learned, alone(bench, job.kernels[i++], job.spread)};
    for (const Sizes sizes : learned) ratios.push_back(sweep.time(sizes) / sweep.time(own));
  }
  fmt::print("Time over the own sizes', {}: mean {}, worst {}\n", title,
             text(geometric_mean(ratios)), text(std::ranges::max(ratios)));
}

}  // namespace

void score_idle_learning() {
  Bench bench{assorted::buffer_items, 1};
  Job job{.launches = 120, .has_budget = true};
  fmt::print("The assorted kernels, {} runs of {} launches\n", runs, job.launches);
  score_against_sweep(bench, job);
  fmt::print("The held-out kernels\n");
  job.kernels = assorted::held_out_kernels();
  const std::vector<Sizes> best = score_against_sweep(bench, job);

  std::vector<Sizes> usual;
  for (const KernelInfo& kernel : job.kernels) usual.push_back({kernel.items / 256, 256});
  job.own_sizes = usual;
  score_against_own_sizes(bench, "a thread for each item in blocks of 256", job);
  job.own_sizes = best;
  score_against_own_sizes(bench, "the sweep's best", job);
  job.launches = 1000;
  job.spread = 0.3;
  score_against_own_sizes(bench, "the same with work that varies by 30%", job);
}

}  // namespace launchfit::benchmarks
