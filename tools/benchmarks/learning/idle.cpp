#include "tools/benchmarks/learning/idle.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

#include "support/table.hpp"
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

/// Adds a mean and a worst score to the row.
void add_scores(const std::vector<double>& scores, detail::Row& row) {
  row.insert(row.end(), {text(geometric_mean(scores)), text(std::ranges::min(scores))});
}

/// Gives the sweep's best sizes.
std::vector<Sizes> score_against_sweep(Bench& bench, const Job& job) {
  Job sized = job;
  sized.tells_size = true;
  const std::array learned{learn_repeatedly(bench, job), learn_repeatedly(bench, sized)};
  std::vector<detail::Row> rows{{"kernel", "sweep's best", "us", "occupancy's", "ATLAS calls",
                                 "worst run", "told the size", "worst run"}};
  std::vector<Sizes> best;
  std::vector<double> unaided;
  std::array<std::vector<double>, 2> all;
  for (const KernelInfo& kernel : job.kernels) {
    const std::size_t index = best.size();
    std::vector contenders{Bench::occupancy_sizes(kernel, kernel.items)};
    for (const auto& way : learned)
      contenders.insert(contenders.end(), way[index].begin(), way[index].end());
    Sweep sweep{Bench::all_sizes(kernel, kernel.items), contenders, alone(bench, kernel, 0)};
    rows.push_back({kernel.name, text(best.emplace_back(sweep.best())),
                    fmt::format("{:.1f}", sweep.time(sweep.best())),
                    text(unaided.emplace_back(sweep.score(contenders.front())))});
    for (std::size_t way = 0; way < learned.size(); ++way) {
      std::vector<double> scores;
      for (const Sizes sizes : learned.at(way)[index]) scores.push_back(sweep.score(sizes));
      add_scores(scores, rows.back());
      all.at(way).insert(all.at(way).end(), scores.begin(), scores.end());
    }
  }
  rows.push_back({"all", "", "", text(geometric_mean(unaided))});
  for (const std::vector<double>& scores : all) add_scores(scores, rows.back());
  fmt::print("{}\n\n", detail::format_table(rows));
  return best;
}

void score_against_own_sizes(Bench& bench, const char* title, const Job& job) {
  std::vector<double> ratios;
  std::pair<double, std::string> worst;
  for (std::size_t i = 0; const std::vector<Sizes>& learned : learn_repeatedly(bench, job)) {
    const Sizes own = job.own_sizes[i];
    const KernelInfo& kernel = job.kernels[i++];
    Sweep sweep{{own}, learned, alone(bench, kernel, job.spread)};
    for (const Sizes sizes : learned) {
      worst =
          std::max(worst, {ratios.emplace_back(sweep.time(sizes) / sweep.time(own)),
                           fmt::format("{} at {} for {}", kernel.name, text(sizes), text(own))});
    }
  }
  fmt::print("Time over the own sizes', {}: mean {}, worst {} ({})\n", title,
             text(geometric_mean(ratios)), text(worst.first), worst.second);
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
