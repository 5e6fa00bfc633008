#include "embedded/transpose_source.hpp"
#include "kernels/transpose/transpose.hpp"

namespace launchfit::detail::inline kernels {
namespace {

int index_of(const TransposeShape& shape) {
  const int permutation = static_cast<int>(shape.permutation);
  return shape.element_bytes == 2 ? 12 + permutation : 3 * permutation + shape.element_bytes / 8;
}

/// As an array holds its axes, the fastest first.
using Sides = std::array<std::int64_t, 3>;

/// How many axes the tile spans from the first on, up to two.
int whole_axes(const Sides& tile, const Sides& array) {
  if (tile[0] != array[0]) return 0;
  return tile[1] == array[1] ? 2 : 1;
}

Instantiation instantiation_of(const model::TiledProblem& problem, const Parameters& p) {
  const bool z_leads = problem.leading == model::Leading::Z;
  const auto turned = [&](const Sides& of) {
    return z_leads ? Sides{of[2], of[1], of[0]} : Sides{of[1], of[0], of[2]};
  };
  const Sides array{problem.size.x, problem.size.y, problem.size.z};
  const Sides tile{p.get("tile_x"), p.get("tile_y"), p.get("tile_z")};
  const std::int64_t line = turned(array)[0];
  const std::int64_t run = turned(tile)[0];

  // Runs are shifted to whole sectors where the tile is long enough, and has room, for more loads.
  const int sector = 32 / problem.element_bytes;
  const std::int64_t shifted_items =
      (tile[0] + p.get("padding")) * tile[z_leads ? 1 : 2] * (run + sector);
  const bool shifts = run < line && line % sector != 0 && run >= 4LL * sector &&
                      shifted_items * problem.element_bytes <= 48 << 10;
  const bool is_small = array[0] * array[1] * array[2] <= INT32_MAX;
  return {template_name("transpose", problem.element_bytes,
                        is_small ? "unsigned" : "unsigned long long", z_leads, tile[0], tile[1],
                        tile[2], p.get("padding"), p.get("rows"), shifts ? sector : 1,
                        whole_axes(tile, array), whole_axes(turned(tile), turned(array))),
          32 * p.get("rows")};
}

}  // namespace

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
  const std::vector<model::Tiling> tilings = model::rank_tilings(device, problem);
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
