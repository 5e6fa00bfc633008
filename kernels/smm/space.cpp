#include <span>

#include "embedded/smm_source.hpp"
#include "kernels/smm/smm.hpp"

namespace launchfit::detail::inline kernels {
namespace {

constexpr int most_warps_in_a_block = 16;
constexpr int registers_per_lane = 65536 / 32;  ///< Of an SM, over all its warps.
constexpr int slice_depth = 8;
constexpr std::array team_counts{2, 1, 4, 8};
constexpr std::array warp_counts{16, 8, 24, 32};
constexpr std::array groupings{8, 2, 4, 6, 10, 12, 16, 20, 24, 32};

/// That of the space with tensor cores and no `sliced`, whose stored winners are still right.
constexpr const char* first_tensor_core_fingerprint = "8aae248e0361ae92";

bool has_tensor_cores(const model::Device& device) { return device.compute_capability() >= 80; }

int operands_of(const SmmShape& shape) { return (shape.m + shape.n) * shape.k; }

/// Along one side of C, in tiles of that many fragments of 8.
int warps_along(int side, int tile) { return divide_up(side, 8 * tile); }

/// The smallest tile that needs no more warps than one of `most` fragments does.
int even_tile(int side, int most) { return warps_along(side, warps_along(side, most)); }

int team_warps(const SmmShape& shape, int tile_m, int tile_n) {
  return warps_along(shape.m, tile_m) * warps_along(shape.n, tile_n);
}

int teams_of(const Parameters& parameters) {
  return parameters.find("teams") == nullptr ? 1 : parameters.get("teams");
}

/// That a warp loads of a product at once, each with four values of k.
int steps_of(const SmmShape& shape, const std::string& algorithm) {
  return divide_up(algorithm == "sliced" ? slice_depth : shape.k, 4);
}

/// Of the kernel's `Staged` matrices, for A and B.
int stage_bytes(const SmmShape& shape) {
  const auto bytes = [&](int rows) {
    return 16 * divide_up((rows % 8 == 0 ? rows + 4 : rows) * shape.k + 1, 2);
  };
  return bytes(shape.m) + bytes(shape.n);
}

/// For a thread's sums, and the operands of that many steps.
int operand_registers(int tile_m, int tile_n, int steps) {
  return 4 * tile_m * tile_n + 2 * steps * (tile_m + tile_n);
}

/// Whether those leave it registers to work with.
bool fits_registers(int tile_m, int tile_n, int steps, int warps_per_sm) {
  return operand_registers(tile_m, tile_n, steps) + 24 <= registers_per_lane / warps_per_sm;
}

Space configurations(const model::Device& device, const SmmShape& shape) {
  Space space;
  space
      .add("algorithm", has_tensor_cores(device)
                            ? std::vector<Value>{"direct", "staged", "plain", "sliced"}
                            : std::vector<Value>{"plain"})
      .add("tile_m", {2, 1, 3, 4})
      .add("tile_n", {2, 1, 3, 4})
      .add("teams", std::vector(team_counts.begin(), team_counts.end()),
           has_tensor_cores(device) ? OnlyIf{"algorithm", {"direct", "plain", "sliced"}} : OnlyIf{})
      .add("warps_per_sm", std::vector(warp_counts.begin(), warp_counts.end()))
      .add("grouping", std::vector(groupings.begin(), groupings.end()));
  space.require("tile_m splits m evenly", {"tile_m"},
                [shape](int tile) { return tile == even_tile(shape.m, tile); });
  space.require("tile_n splits n evenly", {"tile_n"},
                [shape](int tile) { return tile == even_tile(shape.n, tile); });
  space.require("a team has at most 16 warps", {"tile_m", "tile_n"},
                [shape](int m, int n) { return team_warps(shape, m, n) <= most_warps_in_a_block; });
  space.require("a block has at most 16 warps", {"tile_m", "tile_n", "teams"},
                [shape](int m, int n, int teams) {
                  return team_warps(shape, m, n) * teams <= most_warps_in_a_block;
                });
  space.require("the tile fits in registers", {"tile_m", "tile_n", "warps_per_sm"},
                [](int m, int n, int warps) { return fits_registers(m, n, 1, warps); });
  if (!has_tensor_cores(device)) return space;

  space.add("batch", {1, 2, 4, 8}, OnlyIf{"algorithm", {"direct", "sliced"}})
      .add("stages", {2, 3, 4}, OnlyIf{"algorithm", {"staged"}});
  space.require("a group is whole batches", {"grouping", "batch"},
                [](int grouping, int batch) { return grouping % batch == 0; });
  space.require(
      "the batch fits in registers", {"algorithm", "tile_m", "tile_n", "warps_per_sm", "batch"},
      [shape](const std::string& algorithm, int m, int n, int warps, int batch) {
        return batch == 1 || fits_registers(m, n, batch * steps_of(shape, algorithm), warps);
      });
  space.require("the stages fit in shared memory", {"stages"}, [device, shape](int stages) {
    return model::occupancy(device, {32, 0, stages * stage_bytes(shape)}).blocks_per_sm > 0;
  });
  return space;
}

/// Each warp of a team reads its operands again, so a tile is as large as its registers allow.
std::pair<int, int> likely_tile(const SmmShape& shape, bool is_sliced) {
  const int m = even_tile(shape.m, 4);
  const int n = even_tile(shape.n, 4);
  // A sliced tile of 2 by 4 spills at the count of warps that it seems to allow.
  if (is_sliced) return {m, m == 2 && n == 4 ? even_tile(shape.n, 3) : n};
  // Without slices, a warp holds its operands for all of k.
  if (shape.k <= slice_depth || m * n < 4) return {m, n};
  return n >= m ? std::pair{m, even_tile(shape.n, 2)} : std::pair{even_tile(shape.m, 2), n};
}

/// A stack whose teams are all resident at once has no last wave to leave half empty. So this takes
/// as many warps as there are registers for, and then the shortest group that allows that.
Parameters likely_unstaged(const model::Device& device, const SmmShape& shape,
                           const std::string& algorithm, int batch) {
  const bool is_sliced = algorithm == "sliced";
  const auto [tile_m, tile_n] = likely_tile(shape, is_sliced);
  const int steps = batch * steps_of(shape, algorithm);
  const int registers = operand_registers(tile_m, tile_n, steps) + (is_sliced ? 24 : 32);
  const int warps = std::clamp(registers_per_lane / registers / 8 * 8, 8, is_sliced ? 32 : 24);
  const int team = team_warps(shape, tile_m, tile_n);
  const int resident_teams = device.sm_count() * (warps / team);
  // Each group ends in atomic additions, so it is never short.
  const int least = std::max(divide_up(SmmCounts{}.products, resident_teams), is_sliced ? 4 : 8);
  int grouping = groupings.back();
  for (const int each : groupings) {
    if (each >= least && each % batch == 0) grouping = std::min(grouping, each);
  }
  return {{"algorithm", algorithm}, {"tile_m", tile_m},
          {"tile_n", tile_n},       {"teams", team == 1 ? 2 : 1},
          {"warps_per_sm", warps},  {"grouping", grouping},
          {"batch", batch}};
}

Parameters likely_plain(const SmmShape& shape) {
  const int tile_m = even_tile(shape.m, 4);
  const int tile_n = even_tile(shape.n, 4);
  return {{"algorithm", "plain"},
          {"tile_m", tile_m},
          {"tile_n", tile_n},
          {"teams", team_warps(shape, tile_m, tile_n) <= 2 ? 2 : 1},
          {"warps_per_sm", operands_of(shape) >= 1200 || tile_m * tile_n > 4 ? 8 : 16},
          {"grouping", shape.m * shape.n > 192 ? 16 : 8}};
}

Parameters likely_staged(const SmmShape& shape, int stages) {
  const int tile_m = even_tile(shape.m, 4);
  const int tile_n = even_tile(shape.n, 4);
  // A block fills its ring and adds up its C once, which a long group spreads over more products.
  const bool is_long = operands_of(shape) < 2500 || shape.m * shape.n >= 3000;
  return {{"algorithm", "staged"},
          {"tile_m", tile_m},
          {"tile_n", tile_n},
          {"warps_per_sm", tile_m * tile_n <= 9 ? 24 : 16},
          {"grouping", is_long ? 32 : 6},
          {"stages", stages}};
}

/// Where several warps read the same wide operands, one copy in shared memory beats slices.
bool prefers_staging(const model::Device& device, const SmmShape& shape) {
  if (std::max(shape.m, shape.n) <= 32 || std::min(shape.m, shape.n) <= 16) return false;
  // Long operands leave room for few blocks, which is too few warps if each has only two. GPUs with
  // more L2 than an H100 also have faster memory, so slices save too little there even then.
  return team_warps(shape, 4, 4) > 2 || operands_of(shape) < 2000 || device.l2_bytes() > 50 << 20;
}

/// Small products are bound by latency, and want many loads in flight. Large ones are bound by
/// memory, and slices let L2 serve more of it. The limits were fitted on an H100 and an H200.
std::vector<Parameters> likely_winners(const model::Device& device, const SmmShape& shape) {
  const int operands = operands_of(shape);
  std::vector<Parameters> ranking;
  for (const int batch : {4, 2, 1}) {
    if (batch == 1 || batch * operands <= 320)
      ranking.push_back(likely_unstaged(device, shape, "direct", batch));
  }
  const auto add = [&](bool leads, const std::vector<Parameters>& more) {
    ranking.insert(leads ? ranking.begin() : ranking.end(), more.begin(), more.end());
  };
  add(operands >= 900,
      {likely_unstaged(device, shape, "sliced", 1), likely_unstaged(device, shape, "sliced", 2)});
  const int stages = operands < 1500 ? 3 : 2;
  add(prefers_staging(device, shape),
      {likely_staged(shape, stages), likely_staged(shape, stages == 2 ? 3 : 2)});
  ranking.push_back(likely_plain(shape));
  return ranking;
}

Instantiation instantiation_of(const SmmShape& shape, const Parameters& p) {
  const int threads = 32 * team_warps(shape, p.get("tile_m"), p.get("tile_n")) * teams_of(p);
  const auto named = [&](const char* kernel, auto... own) {
    return template_name(kernel, shape.m, shape.n, shape.k, p.get("tile_m"), p.get("tile_n"),
                         threads, min_blocks(p.get("warps_per_sm"), threads), own...);
  };
  const auto algorithm = p.get<std::string>("algorithm");
  if (algorithm == "direct") return {named("smm_direct", p.get("batch")), threads};
  if (algorithm == "sliced") return {named("smm_sliced", p.get("batch"), slice_depth), threads};
  if (algorithm == "plain") return {named("smm_plain"), threads};
  return {named("smm_staged", p.get("stages")), threads, p.get("stages") * stage_bytes(shape)};
}

}  // namespace

int products_per_block(const Parameters& parameters) {
  return parameters.get("grouping") * teams_of(parameters);
}

std::vector<Parameters> with_variations(const std::vector<Parameters>& ranking) {
  std::vector<Parameters> all;
  for (const Parameters& ranked : ranking) {
    std::vector<Parameters> own{ranked};
    const auto vary = [&](const char* name, std::span<const int> values) {
      if (ranked.find(name) == nullptr) return;
      for (const Parameters& base : std::vector(own)) {
        for (const int value : values) {
          if (value != base.get(name)) own.emplace_back(base).set(name, value);
        }
      }
    };
    vary("grouping", groupings);
    vary("teams", team_counts);
    vary("warps_per_sm", warp_counts);
    std::ranges::move(own, std::back_inserter(all));
  }
  return all;
}

FamilySpace smm_space(const model::Device& device, const SmmShape& shape) {
  return {.name = "launchfit.smm",
          .size = {shape.m, shape.n, shape.k},
          .source = embedded::smm_source,
          .space = configurations(device, shape),
          .ranking = likely_winners(device, shape),
          .instantiate = [shape](const Parameters& p) { return instantiation_of(shape, p); },
          .fingerprint = has_tensor_cores(device) ? first_tensor_core_fingerprint : "",
          .is_dependent = device.compute_capability() >= 90};
}

}  // namespace launchfit::detail::inline kernels
