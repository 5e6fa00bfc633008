#include "tools/benchmarks/learning/sweep.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

namespace launchfit::benchmarks {

Sweep::Sweep(std::vector<Sizes> all, std::vector<Sizes> contenders, Measure measure)
    : measure_(std::move(measure)) {
  constexpr std::size_t finalists = 6;
  constexpr int rounds = 5;
  for (const Sizes sizes : all) time(sizes);
  std::ranges::sort(all, {}, [this](Sizes sizes) { return time(sizes); });
  all.resize(std::min(all.size(), finalists));
  contenders.insert(contenders.end(), all.begin(), all.end());

  std::map<Sizes, std::vector<double>> repeats;
  for (const Sizes sizes : contenders) repeats[sizes];
  for (int round = 0; round < rounds; ++round) {
    for (auto& [sizes, times] : repeats) times.push_back(measure_(sizes, 4));
  }
  for (auto& [sizes, times] : repeats) {
    std::ranges::sort(times);
    times_[sizes] = times[rounds / 2];
  }
  best_ = std::ranges::min(contenders, {}, [this](Sizes sizes) { return time(sizes); });
}

double Sweep::time(Sizes sizes) {
  const auto [known, is_new] = times_.try_emplace(sizes);
  if (is_new) known->second = measure_(sizes, 1);
  return known->second;
}

Sweep::Measure alone(Bench& bench, const KernelInfo& kernel, double spread) {
  return
      [&, spread](Sizes sizes, int /*effort*/) { return bench.time_alone(kernel, sizes, spread); };
}

std::string text(Sizes sizes) { return fmt::format("{} x {}", sizes.grid, sizes.block); }
std::string text(double value) { return fmt::format("{:.3f}", value); }

double geometric_mean(const std::vector<double>& values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

}  // namespace launchfit::benchmarks
