#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include <launchfit/model.hpp>
#include "tuning/model/arguments.hpp"

namespace launchfit::model {
namespace {

constexpr int most_static_shared_bytes = 48 * 1024;
constexpr int least_tile_bytes = 4096;
constexpr int most_tile_bytes = 36'000;
constexpr std::int64_t most_items = std::int64_t{1} << 48;

/// Along each axis, in the order in which an array holds them.
using Sides = std::array<std::int64_t, 3>;

std::int64_t items_of(const Sides& sides) { return sides[0] * sides[1] * sides[2]; }

Sides sides_of(const Extent& tile) { return {tile.x, tile.y, tile.z}; }

Sides in_output_order(const Sides& sides, Leading leading) {
  const auto [x, y, z] = sides;
  return leading == Leading::Z ? Sides{z, y, x} : Sides{y, x, z};
}

/// What an element takes of a thread's registers, and of a pass through shared memory.
int held_bytes(int element_bytes) { return std::max(element_bytes, word_bytes); }

/// A tile in shared memory.
struct PaddedTile {
  Sides sides;
  int element_bytes;
  Leading leading;
  int padding;

  [[nodiscard]] Sides pitches() const {
    const std::int64_t row = sides[0] + (leading == Leading::Y ? padding : 0);
    return {1, row, row * sides[1] + (leading == Leading::Z ? padding : 0)};
  }

  [[nodiscard]] std::int64_t bytes() const { return pitches()[2] * sides[2] * element_bytes; }

  /// Of filling and emptying it, over the fewest possible. The first few warps stand for all.
  [[nodiscard]] double relative_passes() const {
    const std::int64_t items = std::min<std::int64_t>(items_of(sides), 256);
    const auto passes_along = [&](const Sides& walked, const Sides& pitch) {
      int passes = 0;
      for (std::int64_t first = 0; first < items; first += warp_lanes) {
        WarpAccess access{element_bytes};
        for (std::int64_t i = first; i < std::min(first + warp_lanes, items); ++i) {
          access.elements.push_back(i % walked[0] * pitch[0] +
                                    i / walked[0] % walked[1] * pitch[1] +
                                    i / (walked[0] * walked[1]) * pitch[2]);
        }
        passes += bank_conflicts(access).passes;
      }
      return passes;
    };
    return ratio(passes_along(sides, pitches()) + passes_along(in_output_order(sides, leading),
                                                               in_output_order(pitches(), leading)),
                 2 * pieces(items * held_bytes(element_bytes), phase_bytes));
  }
};

/// How tiles cut an array into runs of consecutive bytes, for each sector that is moved.
struct Cuts {
  double all = 0;
  double inside_sectors = 0;  ///< Two blocks then share the sector.
};

Cuts cuts_of(const Sides& tile, const Sides& array, int element_bytes) {
  std::int64_t pitch = element_bytes;
  std::size_t axis = 0;
  for (; axis < 2 && tile[axis] == array[axis]; ++axis) pitch *= array[axis];
  const std::int64_t line_bytes = pitch * array[axis];
  const bool has_more_lines = line_bytes < items_of(array) * element_bytes;
  const std::int64_t alignment =
      std::gcd(std::gcd(pitch * tile[axis], has_more_lines ? line_bytes : 0), sector_bytes);
  const double all = ratio(sector_bytes * pieces(array[axis], tile[axis]), line_bytes);
  return {all, all * (1 - ratio(alignment, sector_bytes))};
}

/// Each set is rounded from a fit to an H100's times for about 60 transposes.
struct Weights {
  Cuts read;
  Cuts written;
  double step;           ///< One element for each thread.
  double dividing_step;  ///< The same where a side is no power of two.
  double start_steps;    ///< What a thread does once.
};
constexpr Weights plain_weights{{0.17, 0.05}, {0.07, 1.8}, 1.4, 2.8, 0};
constexpr Weights shifting_weights{{0.32, 0.06}, {0.22, 3.9}, 1.7, 3.1, 1.2};

/// Whichever of four limits is nearest dominates: memory, loads in flight, instructions and shared
/// memory.
double cost_of(const Device& device, const TiledProblem& problem, const Tiling& tiling,
               double relative_passes, bool shifts_runs) {
  const Weights& weights = shifts_runs ? shifting_weights : plain_weights;
  const int alignment =
      shifts_runs ? detail::run_alignment(problem, tiling.tile, tiling.padding) : 1;
  const Sides array{problem.size.x, problem.size.y, problem.size.z};
  const Sides tile = sides_of(tiling.tile);
  const int bytes = problem.element_bytes;
  const int threads = warp_lanes * tiling.rows;
  const std::int64_t run = in_output_order(tile, problem.leading)[0];
  const std::int64_t loaded_run = run + alignment - 1;
  const auto steps = static_cast<int>(pieces(items_of(tile) / run * loaded_run, threads));
  const Block block{threads, std::max(32, 8 + steps * (held_bytes(bytes) / word_bytes + 1)),
                    static_cast<int>(tiling.shared_bytes * loaded_run / run)};
  const int blocks_per_sm = occupancy(device, block).blocks_per_sm;
  if (blocks_per_sm == 0) return HUGE_VAL;
  const std::int64_t blocks =
      pieces(array[0], tile[0]) * pieces(array[1], tile[1]) * pieces(array[2], tile[2]);
  const double useful_items = ratio(items_of(array), blocks);

  const Cuts read = cuts_of(tile, array, bytes);
  const Cuts written = cuts_of(in_output_order(tile, problem.leading),
                               in_output_order(array, problem.leading), bytes);
  const double past_l2 = 1 - l2_share(device, 2 * items_of(array) * bytes);
  // Of shifted runs, only the first in each line starts inside a sector.
  const double still_shared =
      alignment == 1 ? 1 : 0.41 * ratio(1, pieces(in_output_order(array, problem.leading)[0], run));
  const double memory = 1 + weights.read.inside_sectors * read.inside_sectors +
                        weights.written.inside_sectors * written.inside_sectors * still_shared +
                        past_l2 * (weights.read.all * read.all + weights.written.all * written.all);
  const double latency = 8192 / (blocks_per_sm * useful_items * bytes);
  const bool needs_divisions = !std::has_single_bit(static_cast<std::uint64_t>(items_of(tile)));
  const double instructions = (needs_divisions ? weights.dividing_step : weights.step) *
                              (steps + weights.start_steps) * threads / useful_items / bytes;
  const double shared = 0.35 * relative_passes * static_cast<double>(items_of(tile)) / useful_items;

  const Waves grid = waves(device, block, blocks);
  const double tail = 0.05 / (grid.efficiency * static_cast<double>(grid.count));
  double fourth_powers = 0;
  for (const double limit : {memory, latency, instructions, shared})
    fourth_powers += std::pow(limit, 4);
  return std::pow(fourth_powers, 0.25) + tail;
}

/// Powers of two below the extent, and the extent itself, within these bounds.
std::vector<std::int64_t> sides_for(std::int64_t extent, std::int64_t least, std::int64_t most) {
  std::vector<std::int64_t> sides;
  for (std::int64_t side = least; side < extent && side <= most; side *= 2) sides.push_back(side);
  if (extent <= most) sides.push_back(extent);
  return sides;
}

/// A narrow axis is taken whole, and the tile grows along the others to make up for it.
std::vector<Sides> tiles_for(const TiledProblem& problem) {
  const bool z_leads = problem.leading == Leading::Z;
  const std::int64_t width = problem.size.x;
  const std::int64_t height = z_leads ? problem.size.z : problem.size.y;
  const std::int64_t depth = z_leads ? problem.size.y : problem.size.z;
  const auto longest_beside = [](std::int64_t other) { return other <= 32 ? 4096 : 256; };
  const auto is_narrow = [](std::int64_t side, std::int64_t extent) {
    return side == extent && extent < 64;
  };
  std::vector<Sides> tiles;
  std::int64_t largest = 0;
  for (const std::int64_t x : sides_for(width, 16, longest_beside(height))) {
    for (const std::int64_t lead : sides_for(height, 16, longest_beside(width))) {
      const int deepest = is_narrow(x, width) || is_narrow(lead, height) ? 4096 : 1;
      for (const std::int64_t layers : sides_for(depth, 1, deepest)) {
        if (x * lead * layers * held_bytes(problem.element_bytes) > most_tile_bytes) continue;
        tiles.push_back(z_leads ? Sides{x, layers, lead} : Sides{x, lead, layers});
        largest = std::max(largest, x * lead * layers);
      }
    }
  }
  std::erase_if(tiles, [&](const Sides& tile) {
    return items_of(tile) < largest && items_of(tile) * problem.element_bytes < least_tile_bytes;
  });
  return tiles;
}

/// Each thread should have some loads in flight, and room for them in its registers.
std::vector<int> rows_for(std::int64_t items, int element_bytes) {
  std::vector<int> rows;
  for (const int count : {4, 8, 16}) {
    const double steps = ratio(items, std::int64_t{warp_lanes} * count);
    if (steps <= 20 && steps * element_bytes >= 24 && steps * element_bytes <= 144)
      rows.push_back(count);
  }
  return rows.empty() ? std::vector{4} : rows;
}

void check_extents(const Sides& sides, const char* what) {
  double items = 1;
  for (const std::int64_t side : sides) {
    require_at_least(what, side, 1);
    items *= static_cast<double>(side);
  }
  if (items > most_items)
    throw ArgumentError(fmt::format("{} multiply to over 2^48; give the real ones", what));
}

}  // namespace

int best_padding(const Extent& tile, int element_bytes, Leading leading) {
  require_element_bytes(element_bytes);
  check_extents(sides_of(tile), "a tile's extents");
  PaddedTile padded{sides_of(tile), element_bytes, leading, 0};
  const std::int64_t room =
      padded.bytes() <= most_static_shared_bytes ? most_static_shared_bytes : INT64_MAX;
  std::pair best{HUGE_VAL, 0};
  for (; padded.padding < phase_bytes / element_bytes && padded.bytes() <= room && best.first > 1;
       ++padded.padding)
    best = std::min(best, {padded.relative_passes(), padded.padding});
  return best.second;
}

Parameters Tiling::parameters() const {
  return {{"tile_x", tile.x},
          {"tile_y", tile.y},
          {"tile_z", tile.z},
          {"rows", rows},
          {"padding", padding}};
}

std::vector<Tiling> rank_tilings(const Device& device, const TiledProblem& problem) {
  return detail::rank_tilings(device, problem, /*shifts_runs=*/false);
}

Space space_of(const std::vector<Tiling>& tilings) {
  if (tilings.empty()) throw ArgumentError("there are no tilings to make a space of; give some");
  using Key = std::array<int, 5>;
  std::set<Key> members;
  for (const auto& [tile, rows, padding, shared_bytes, cost] : tilings)
    members.insert({tile.x, tile.y, tile.z, rows, padding});
  // Values go in order of size, so that stored results outlive a change in the ranking.
  Space space;
  std::vector<std::string> names;
  for (const auto& [name, first] : tilings.front().parameters()) {
    std::set<int> values;
    for (const Key& member : members) values.insert(member[names.size()]);
    space.add(name, std::vector<int>(values.begin(), values.end()));
    names.push_back(name);
  }
  return space.require("it is one of the model's tilings", names,
                       [members](int x, int y, int z, int rows, int padding) {
                         return members.contains({x, y, z, rows, padding});
                       });
}

}  // namespace launchfit::model

std::vector<launchfit::model::Tiling> launchfit::detail::rank_tilings(
    const model::Device& device, const model::TiledProblem& problem, bool shifts_runs) {
  using namespace model;
  require_element_bytes(problem.element_bytes);
  check_extents({problem.size.x, problem.size.y, problem.size.z}, "the problem's extents");
  std::vector<Tiling> tilings;
  for (const Sides& sides : tiles_for(problem)) {
    const Extent tile{static_cast<int>(sides[0]), static_cast<int>(sides[1]),
                      static_cast<int>(sides[2])};
    const PaddedTile padded{sides, problem.element_bytes, problem.leading,
                            best_padding(tile, problem.element_bytes, problem.leading)};
    for (const int rows : rows_for(model::items_of(sides), held_bytes(problem.element_bytes))) {
      Tiling tiling{tile, rows, padded.padding, static_cast<int>(padded.bytes())};
      tiling.cost = cost_of(device, problem, tiling, padded.relative_passes(), shifts_runs);
      if (std::isfinite(tiling.cost)) tilings.push_back(tiling);
    }
  }
  std::ranges::stable_sort(tilings, {}, &Tiling::cost);
  return tilings;
}

int launchfit::detail::run_alignment(const model::TiledProblem& problem, const Extent& tile,
                                     int padding) {
  const bool z_leads = problem.leading == model::Leading::Z;
  const std::int64_t line = z_leads ? problem.size.z : problem.size.y;
  const int run = z_leads ? tile.z : tile.y;
  const int sector = static_cast<int>(model::sector_bytes) / problem.element_bytes;
  const std::int64_t shifted_bytes = std::int64_t{tile.x + padding} * (z_leads ? tile.y : tile.z) *
                                     (run + sector) * problem.element_bytes;
  // Elements of 2 bytes are bound by instructions, which the shift adds to.
  const bool shifts = problem.element_bytes > 2 && run < line && line % sector != 0 &&
                      run >= 4 * sector && shifted_bytes <= model::most_static_shared_bytes;
  return shifts ? sector : 1;
}
