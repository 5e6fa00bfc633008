#include "embedded/transpose_source.hpp"
#include "kernels/transpose/transpose.hpp"

namespace launchfit::detail::inline kernels {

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
  const bool is_small = bytes_of(shape) / shape.element_bytes <= INT32_MAX;
  family.instantiate = [problem, is_small](const Parameters& p) {
    return Instantiation{
        template_name("transpose", problem.element_bytes,
                      is_small ? "unsigned" : "unsigned long long",
                      problem.leading == model::Leading::Z, p.get("tile_x"), p.get("tile_y"),
                      p.get("tile_z"), p.get("padding"), p.get("rows")),
        32 * p.get("rows")};
  };
  return family;
}

}  // namespace launchfit::detail::inline kernels
