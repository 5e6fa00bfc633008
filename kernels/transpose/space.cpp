#include "embedded/transpose_source.hpp"
#include "kernels/transpose/transpose.hpp"

namespace launchfit::detail::inline kernels {
namespace {

/// The input's axes, as an array holds them: the fastest first.
using Axes = std::array<std::size_t, 3>;

constexpr Axes input_axes{0, 1, 2};

/// How many of these a tile spans, from the first on and up to two. The model's tiles are never
/// larger than the array, so along such an axis the side equals the extent, as the kernel needs.
std::size_t whole_axes(const TileCounts& tiles, const Axes& axes) {
  if (tiles[axes[0]] > 1) return 0;
  return tiles[axes[1]] > 1 ? 1 : 2;
}

/// The two axes that blocks go along first. Blocks that are neighbours in memory should run at the
/// same time, so that the lines they share move once. The output's order does that for the output,
/// so they follow it unless it would take the input's neighbours far apart.
std::pair<std::size_t, std::size_t> block_order(const TileCounts& tiles, const Axes& output_axes) {
  const std::size_t read = whole_axes(tiles, input_axes);
  std::int64_t distance = 1;
  for (std::size_t i = 0; output_axes[i] != read; ++i) distance *= tiles[output_axes[i]];
  if (distance <= 16 * tiles[read]) return {output_axes[0], output_axes[1]};
  return {read, output_axes[whole_axes(tiles, output_axes)]};
}

Instantiation instantiation_of(const model::TiledProblem& problem, const Parameters& p) {
  const auto [x, y, z] = problem.size;
  const bool z_leads = problem.leading == model::Leading::Z;
  const Axes output_axes = z_leads ? Axes{2, 1, 0} : Axes{1, 0, 2};
  const Extent tile{p.get("tile_x"), p.get("tile_y"), p.get("tile_z")};
  const TileCounts tiles = tile_counts(problem.size, p);
  const auto [first, second] = block_order(tiles, output_axes);
  return {
      template_name("transpose", problem.element_bytes,
                    x * y * z <= INT32_MAX ? "unsigned" : "unsigned long long", z_leads, tile.x,
                    tile.y, tile.z, p.get("padding"), p.get("rows"),
                    run_alignment(problem, tile, p.get("padding")), whole_axes(tiles, input_axes),
                    whole_axes(tiles, output_axes), first, second),
      32 * p.get("rows")};
}

}  // namespace

TileCounts tile_counts(const ProblemSize& size, const Parameters& tiling) {
  return {divide_up(size.x, tiling.get<std::int64_t>("tile_x")),
          divide_up(size.y, tiling.get<std::int64_t>("tile_y")),
          divide_up(size.z, tiling.get<std::int64_t>("tile_z"))};
}

model::TiledProblem folded_problem(const TransposeShape& shape) {
  const auto [x, y, z] = shape.size;
  const auto matrices = [&](std::int64_t width, std::int64_t height, std::int64_t count) {
    const bool is_copy = width == 1 || height == 1;
    return model::TiledProblem{
        is_copy ? ProblemSize{width * height * count} : ProblemSize{width, height, count},
        shape.element_bytes};
  };
  if (shape.permutation == Permutation::YXZ) return matrices(x, y, z);
  if (shape.permutation == Permutation::ZXY) return matrices(x * y, z, 1);
  if (shape.permutation == Permutation::YZX) return matrices(x, y * z, 1);
  if (x == 1) return matrices(y, z, 1);
  if (y == 1 || z == 1) return matrices(x, y * z, 1);
  return {shape.size, shape.element_bytes, model::Leading::Z};
}

FamilySpace transpose_space(const model::Device& device, const TransposeShape& shape) {
  const model::TiledProblem problem = folded_problem(shape);
  const std::vector<model::Tiling> tilings = rank_tilings(device, problem, /*shifts_runs=*/true);
  FamilySpace family{.name = "launchfit.transpose",
                     .index = index_of(shape),
                     .size = shape.size,
                     .source = embedded::transpose_source,
                     .space = model::space_of(tilings)};
  std::ranges::transform(tilings, std::back_inserter(family.ranking), &model::Tiling::parameters);
  family.instantiate = [problem](const Parameters& p) { return instantiation_of(problem, p); };
  return family;
}

}  // namespace launchfit::detail::inline kernels
