#include "survey/experiments.hpp"

#include "service/src/launch_rules.hpp"
#include "survey/capture/trace.hpp"
#include "tuning/engine/race.hpp"

namespace launchfit::detail::inline survey {
namespace {

bool is_legal(const Launch& sizes, const ReplayedLaunch& launch) {
  constexpr int longest_later_axis = 65535;
  const int resident = resident_blocks_of(launch.room, threads_of(sizes));
  return resident > 0 && std::max(sizes.grid_y, sizes.grid_z) <= longest_later_axis &&
         (!launch.is_cooperative || blocks_of(sizes) <= resident);
}

}  // namespace

int resident_blocks_of(const KernelRoom& room, std::int64_t threads) {
  return threads > room.max_block
             ? 0
             : room.resident_blocks.at(static_cast<std::size_t>((threads - 1) / 32));
}

const ReplayedLaunch& Experiments::largest() const {
  return *std::ranges::max_element(
      launches(), {}, [](const ReplayedLaunch& launch) { return all_threads_of(launch.own); });
}

CheckResult Experiments::on_launch(std::size_t launch, const SizeRule& rule) {
  const Launch sizes = rule.applied_to(launches()[launch].own);
  if (!is_legal(sizes, launches()[launch])) return {CheckResult::Kind::Illegal};
  for (const Result& known : results_) {
    if (known.launch == launch && known.sizes == sizes &&
        known.sizes.shared_bytes == sizes.shared_bytes)
      return known.result;
  }
  CheckResult result = replayer_.check(launch, sizes);
  lost_workers_ += result.message.empty() ? 0 : 1;
  needed_rounding_ = needed_rounding_ || (result.is_same() && result.difference.rounded > 0);
  results_.push_back({launch, sizes, result});
  return result;
}

CheckResult Experiments::on_all(const SizeRule& rule) {
  for (std::size_t launch = 0; launch < launches().size(); ++launch) {
    if (CheckResult result = on_launch(launch, rule); !result.is_same()) return result;
  }
  return {};
}

bool Experiments::takes_longer(std::size_t launch, const SizeRule& slow, const SizeRule& fast) {
  constexpr int rounds = 5;
  constexpr double least_ratio = 1.25;
  constexpr double least_gap_us = 0.75;
  const Launch& own = launches()[launch].own;
  const auto times =
      replayer_.times_us(launch, std::array{fast.applied_to(own), slow.applied_to(own)}, rounds);
  if (times.empty()) return false;
  const double short_us = reduce(times[0], Statistic::Median);
  // Other work on the GPU only ever adds time.
  return reduce(times[1], Statistic::Minimum) >
         std::max(least_ratio * short_us, short_us + least_gap_us);
}

bool Experiments::is_slower_with_few_blocks(std::size_t launch) {
  constexpr SizeRule few{.grid = SizeRule::Grid::Few};
  // Where each block has a large fixed cost, as in a histogram, a huge own grid is slow too.
  constexpr SizeRule moderate{.grid = SizeRule::Grid::Blocks, .amount = 256};
  return takes_longer(launch, few, {}) ||
         (static_cast<double>(blocks_of(launches()[launch].own)) > moderate.amount &&
          on_launch(launch, moderate).is_same() && takes_longer(launch, few, moderate));
}

std::vector<std::vector<double>> Experiments::times_us(std::span<const SizeRule> rules,
                                                       int rounds) {
  std::vector sums(rules.size(), std::vector<double>(static_cast<std::size_t>(rounds)));
  for (std::size_t launch = 0; launch < launches().size(); ++launch) {
    std::vector<Launch> sizes;
    for (const SizeRule& rule : rules) sizes.push_back(rule.applied_to(launches()[launch].own));
    const std::vector<std::vector<double>> times = replayer_.times_us(launch, sizes, rounds);
    if (times.empty()) return {};
    for (std::size_t rule = 0; rule < rules.size(); ++rule) {
      for (std::size_t round = 0; round < sums[rule].size(); ++round)
        sums[rule][round] += launches()[launch].weight * times[rule][round];
    }
  }
  return sums;
}

}  // namespace launchfit::detail::inline survey
