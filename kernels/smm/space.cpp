#include "embedded/smm_source.hpp"
#include "kernels/smm/smm.hpp"

namespace launchfit::detail::inline kernels {
namespace {

constexpr int most_warps_in_a_block = 16;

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

/// Of the kernel's `Staged` matrices, for A and B.
int stage_bytes(const SmmShape& shape) {
  const auto bytes = [&](int rows) {
    return 16 * divide_up((rows % 8 == 0 ? rows + 4 : rows) * shape.k + 1, 2);
  };
  return bytes(shape.m) + bytes(shape.n);
}

/// Whether a thread's sums, and the operands of that many steps, leave it registers to work with.
bool fits_registers(int tile_m, int tile_n, int steps, int warps_per_sm) {
  return 4 * tile_m * tile_n + 2 * steps * (tile_m + tile_n) + 24 <= 65536 / 32 / warps_per_sm;
}

Space configurations(const model::Device& device, const SmmShape& shape) {
  const bool has_tensor_cores = device.compute_capability() >= 80;
  Space space;
  space
      .add("algorithm", has_tensor_cores ? std::vector<Value>{"direct", "staged", "plain"}
                                         : std::vector<Value>{"plain"})
      .add("tile_m", {2, 1, 3, 4})
      .add("tile_n", {2, 1, 3, 4})
      .add("teams", {2, 1, 4, 8},
           has_tensor_cores ? OnlyIf{"algorithm", {"direct", "plain"}} : OnlyIf{})
      .add("warps_per_sm", {16, 8, 24, 32})
      .add("grouping", {8, 2, 4, 6, 10, 12, 16, 20, 24, 32});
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
  if (!has_tensor_cores) return space;

  space.add("batch", {1, 2, 4, 8}, OnlyIf{"algorithm", {"direct"}})
      .add("stages", {2, 3, 4}, OnlyIf{"algorithm", {"staged"}});
  space.require("a group is whole batches", {"grouping", "batch"},
                [](int grouping, int batch) { return grouping % batch == 0; });
  space.require("the batch fits in registers", {"tile_m", "tile_n", "warps_per_sm", "batch"},
                [shape](int m, int n, int warps, int batch) {
                  return batch == 1 || fits_registers(m, n, batch * divide_up(shape.k, 4), warps);
                });
  space.require("the stages fit in shared memory", {"stages"}, [device, shape](int stages) {
    return model::occupancy(device, {32, 0, stages * stage_bytes(shape)}).blocks_per_sm > 0;
  });
  return space;
}

/// Small products are bound by latency, and want many loads in flight and no staging. Large ones
/// are bound by memory, and want whole lines copied ahead. The limits were fitted on an H100.
std::vector<Parameters> likely_winners(const SmmShape& shape) {
  const int operands = (shape.m + shape.n) * shape.k;
  const int sums = shape.m * shape.n;
  const bool is_large = operands >= 1200;
  // Each warp of a team reads its operands again, so tiles are as large as they can be.
  const int tile_m = even_tile(shape.m, 4);
  const int tile_n = even_tile(shape.n, 4);
  // Each group ends in atomic additions, so it is longer where C is large.
  const auto unstaged = [&](const char* algorithm) {
    return Parameters{{"algorithm", algorithm},
                      {"tile_m", tile_m},
                      {"tile_n", tile_n},
                      {"teams", team_warps(shape, tile_m, tile_n) <= 2 ? 2 : 1},
                      {"warps_per_sm", is_large || tile_m * tile_n > 4 ? 8 : 16},
                      {"grouping", sums > 192 ? 16 : 8}};
  };
  // Shared memory is cheap to read again, and more warps start more copies.
  const auto staged = [&](int stages) {
    return Parameters{{"algorithm", "staged"},
                      {"tile_m", tile_m},
                      {"tile_n", even_tile(shape.n, 2)},
                      {"warps_per_sm", 16},
                      {"grouping", 10 * sums > 7 * operands ? 16 : 6},
                      {"stages", stages}};
  };
  std::vector<Parameters> ranking;
  for (const int batch : {4, 2, 1}) {
    if (batch == 1 || batch * operands <= 320)
      ranking.emplace_back(unstaged("direct")).set("batch", batch);
  }
  const bool staging_pays = is_large || (operands >= 800 && team_warps(shape, 1, 1) > 12);
  ranking.insert(staging_pays ? ranking.begin() : ranking.end(), {staged(3), staged(2)});
  ranking.push_back(unstaged("plain"));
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
  if (algorithm == "plain") return {named("smm_plain"), threads};
  return {named("smm_staged", p.get("stages")), threads, p.get("stages") * stage_bytes(shape)};
}

/// Whether the blocks of a typical stack fill their waves, by the registers that they may take.
bool fills_waves(const model::Device& device, const SmmShape& shape, const Parameters& p) {
  const int threads = instantiation_of(shape, p).threads;
  const int registers = std::min(255, 65536 / threads / min_blocks(p.get("warps_per_sm"), threads));
  const model::Block block{threads, registers / 8 * 8};
  return occupancy(device, block).blocks_per_sm > 0 &&
         waves(device, block, divide_up(SmmCounts{}.products, products_per_block(p))).efficiency >
             0.85;
}

/// A neighbour's tile and grouping suit its own count of warps, and at another shape can leave a
/// wave half empty. So predictions keep to variations of the likely winners that do not.
std::vector<Parameters> safe_variations(const model::Device& device, const SmmShape& shape,
                                        std::vector<Parameters> likely) {
  std::vector<Parameters> variations;
  for (Parameters& each : likely) {
    for (const int grouping : {6, 8, 10, 12, 16, 20}) {
      each.set("grouping", grouping);
      const bool is_staged = each.find("stages") != nullptr;
      if (is_staged || (grouping >= 8 && fills_waves(device, shape, each)))
        variations.push_back(each);
    }
  }
  return variations;
}

}  // namespace

int products_per_block(const Parameters& parameters) {
  return parameters.get("grouping") * teams_of(parameters);
}

FamilySpace smm_space(const model::Device& device, const SmmShape& shape) {
  const std::vector<Parameters> likely = likely_winners(shape);
  return {.name = "launchfit.smm",
          .size = {shape.m, shape.n, shape.k},
          .source = embedded::smm_source,
          .space = configurations(device, shape),
          .ranking = likely,
          .shortlist = safe_variations(device, shape, likely),
          .instantiate = [shape](const Parameters& p) { return instantiation_of(shape, p); },
          .is_dependent = device.compute_capability() >= 90};
}

}  // namespace launchfit::detail::inline kernels
