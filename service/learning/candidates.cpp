#include "service/learning/candidates.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <tuple>

namespace launchfit::detail::inline service {
namespace {

/// A wave is as many blocks as are resident at once.
struct Point {
  int block;
  double waves;
};

constexpr double every_item = std::numeric_limits<double>::infinity();
constexpr std::array block_sizes{32, 64, 96, 128, 192, 256, 384, 512, 640, 768, 1024};
/// Under one wave the steps are finer, since the time then follows the number of threads closely.
constexpr std::array wave_counts{1 / 128., 1 / 64., 1 / 32., 3 / 64., 1 / 16., 3 / 32.,
                                 .125,     3 / 16., .25,     .375,    .5,      .75,
                                 1.,       2.,      4.,      8.,      16.,     32.};

/// A grid-stride loop's `int` index passes its end by up to the grid's threads, and must not wrap.
constexpr double most_striding_threads = 1 << 27;

/// Each is at most a step further from the occupancy size than an earlier one, so that a slow
/// result rules out what lies beyond it.
constexpr auto seeds = std::to_array<Point>(
    {{512, 1},   {256, 1}, {1024, .5},  {1024, 2},    {128, 1},  {256, .5},     {1024, 1},
     {768, 1},   {256, 2}, {512, .25},  {512, 4},     {128, .5}, {128, 2},      {64, 1},
     {128, .25}, {256, 4}, {256, .125}, {1024, .125}, {1024, 8}, {128, 1 / 16.}});

float log2_of(double value) { return static_cast<float>(std::log2(value)); }

double resident_threads(const Fit& fit) {
  const std::int64_t blocks = std::min<std::int64_t>(blocks_of(fit.launch), fit.resident_blocks);
  return static_cast<double>(blocks * threads_of(fit.launch));
}

/// A launch of under 4 us is mostly overhead, and shows nothing of how a grid bears real work. Past
/// half the threads, a longer one must gain 1.5 us for each further halving.
Handicap handicap_of(const Fit& fit, double safe_threads, double sharers) {
  const double halvings = std::log2(safe_threads / (sharers * resident_threads(fit)));
  constexpr double rounding = 0.15;
  if (halvings < rounding) return {};
  return {static_cast<float>(1.5 * std::max(0.0, halvings - 1) / sharers),
          static_cast<float>(4 / sharers)};
}

class Builder {
 public:
  Builder(const LaunchRules& rules, const Registration& kernel, const KernelResources& resources,
          std::int64_t items)
      : rules_(rules),
        limits_(rules.limits()),
        cluster_(resources.cluster),
        cluster_blocks_(resources.cluster_blocks()),
        is_sized_(items != unspecified_size),
        items_(is_sized_ || kernel.max_total_threads == 0 ? items : kernel.max_total_threads) {}

  /// Gives the candidate that has the effect of `fit`, which may be an earlier one.
  CandidateSize& add(Fit fit, bool is_seed) {
    fit.launch.origin = Origin::Trial;
    const Launch& launch = fit.launch;
    const int threads = threads_of(launch);
    const auto given = static_cast<double>(blocks_of(launch));
    double grid = given;
    if (is_sized_) grid = std::min(grid, blocks_needed(threads));
    if (limits_.coverage == Coverage::ThreadPerItem) grid = blocks_needed(threads);
    const std::array<double, 4> effect{grid, 1.0 * launch.block_x, 1.0 * launch.block_y,
                                       1.0 * launch.block_z};
    const auto known =
        static_cast<std::size_t>(std::ranges::find(effects_, effect) - effects_.begin());
    if (known < effects_.size()) return candidates_[known];
    effects_.push_back(effect);
    // Grids past the ladder's end count as its next rung, so that they have neighbours.
    grid = std::min(grid, 2 * wave_counts.back() * fit.resident_blocks);
    candidates_.push_back({fit,
                           {log2_of(threads), log2_of(grid * threads),
                            limits_.dimensions == 1 ? 0 : log2_of(launch.block_x)},
                           is_seed});
    return candidates_.back();
  }

  void add_suggestion(LaunchConfiguration sizes) {
    const auto grid = static_cast<double>(blocks_of(sizes));
    std::tie(sizes.grid_x, sizes.grid_y, sizes.grid_z) = std::tuple_cat(cluster_);
    if (!rules_.fault(sizes))
      add_grid(sizes, grid, rules_.fit(sizes, Origin::Trial).resident_blocks, true);
  }

  /// A seed takes only the usual shape of block.
  void add(const Point& point, bool is_seed) {
    for (const LaunchConfiguration& block : shapes(point.block, is_seed)) {
      if (rules_.fault(block)) continue;
      const double wave = rules_.fit(block, Origin::Trial).resident_blocks;
      add_grid(block, point.waves * wave, wave, is_seed);
    }
  }

  void add_hints(int block_hint, int grid_hint, int usual_block) {
    const int threads = block_hint == 0 ? usual_block : std::min(block_hint, block_sizes.back());
    if (grid_hint == 0) {
      add(Point{threads, 1}, true);
      return;
    }
    for (const LaunchConfiguration& block : shapes(threads, true)) {
      if (rules_.fault(block)) continue;
      add_grid(block, grid_hint, rules_.fit(block, Origin::Trial).resident_blocks, true);
    }
  }

  std::vector<CandidateSize> take() && {
    candidates_.shrink_to_fit();
    return std::move(candidates_);
  }

 private:
  [[nodiscard]] double blocks_needed(int threads) const {
    if (items_ == unspecified_size) return every_item;
    return static_cast<double>(std::max<std::int64_t>(1, divide_up(items_, threads)));
  }

  /// Allowed blocks of about `wanted` threads, each in a grid of one cluster.
  [[nodiscard]] std::vector<LaunchConfiguration> shapes(int wanted, bool usual_only) const {
    const int threads = std::max(1, wanted / limits_.block_multiple) * limits_.block_multiple;
    std::vector found{rules_.shaped(threads)};
    if (limits_.dimensions > 1 && !usual_only &&
        std::has_single_bit(static_cast<unsigned>(wanted))) {
      for (int x = 16; x <= threads; x *= 2) {
        if (threads % x == 0) found.push_back({1, 1, 1, x, threads / x, 1});
      }
    }
    for (LaunchConfiguration& sizes : found) {
      std::tie(sizes.grid_x, sizes.grid_y, sizes.grid_z) = std::tuple_cat(cluster_);
    }
    return found;
  }

  void add_grid(LaunchConfiguration sizes, double grid, double wave, bool is_seed) {
    // A look-up cuts a grid to its problem, which may be up to twice this one in its size class.
    const double needed = blocks_needed(threads_of(sizes));
    if (grid >= needed) grid = is_sized_ ? 2 * needed : needed;
    if (limits_.cooperative || limits_.coverage == Coverage::ThreadPerItem) {
      grid = std::min(grid, wave);
    }
    if (limits_.max_grid != 0) grid = std::min<double>(grid, limits_.max_grid);
    if (grid * threads_of(sizes) > most_striding_threads) return;
    const double clusters = std::max(1.0, std::ceil(std::floor(grid) / cluster_blocks_));
    sizes.grid_x = static_cast<int>(clusters) * cluster_[0];
    if (!rules_.fault(sizes)) add(rules_.fit(sizes, Origin::Trial), is_seed);
  }

  const LaunchRules& rules_;
  const KernelLimits& limits_;
  std::array<int, 3> cluster_;
  int cluster_blocks_;
  bool is_sized_;
  std::int64_t items_;
  std::vector<std::array<double, 4>> effects_;
  std::vector<CandidateSize> candidates_;
};

}  // namespace

std::vector<CandidateSize> make_candidates(const LaunchRules& rules, const Registration& kernel,
                                           const KernelResources& resources,
                                           const KnownSizes& start, std::int64_t items,
                                           double sharers) {
  Builder builder{rules, kernel, resources, items};
  const Fit occupancy = rules.occupancy();
  const int usual_block = threads_of(occupancy.launch);
  builder.add(start.incumbent, true);
  if (start.favourite) {
    CandidateSize& favourite = builder.add(*start.favourite, true);
    favourite.is_favourite = true;
    favourite.has_benefit_of_doubt = !kernel.own_sizes;
  }
  for (const LaunchConfiguration& sizes : start.suggestions) builder.add_suggestion(sizes);
  builder.add(occupancy, true);
  builder.add_hints(kernel.block_hint, kernel.grid_hint, usual_block);
  for (const Point& seed : seeds) builder.add(seed, true);

  std::vector<int> all_blocks{block_sizes.begin(), block_sizes.end()};
  all_blocks.push_back(usual_block);
  for (const int block : all_blocks) {
    for (const double waves : wave_counts) builder.add(Point{block, waves}, false);
    builder.add(Point{block, every_item}, false);
  }
  std::vector<CandidateSize> candidates = std::move(builder).take();
  if (items != unspecified_size) return candidates;
  const double safe_threads =
      std::min(resident_threads(occupancy), resident_threads(start.incumbent));
  for (CandidateSize& candidate : candidates) {
    candidate.handicap = handicap_of(candidate.fit, safe_threads, sharers);
  }
  return candidates;
}

}  // namespace launchfit::detail::inline service
