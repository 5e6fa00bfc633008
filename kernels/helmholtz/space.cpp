#include "embedded/helmholtz_source.hpp"
#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit::detail::inline kernels {
namespace {

const std::vector<int>& element_counts() {
  static const std::vector counts{1, 2, 3, 4, 5, 7, 8, 16, 32};
  return counts;
}

int cube_bytes(int lx, int elements) { return 4 * 8 * lx * lx * lx * elements; }
int matrix_bytes(int lx) { return 6 * 8 * lx * lx; }

Space configurations(const model::Device& device, int lx) {
  const OnlyIf flat{"formulation", {"1d"}};
  const OnlyIf stepped{"formulation", {"kstep"}};
  Space space;
  space.add("formulation", {"kstep", "1d"})
      .add("elements", element_counts())
      .add("chunk", {256, 128, 512, 1024}, flat)
      .add("ahead", {2, 1, 3}, stepped)
      .add("held", {0, 1, 2}, stepped)
      .add("warps_per_sm", {16, 12, 24}, stepped);
  space.require("a kstep block has at most 640 threads", {"formulation", "elements"},
                [lx](const std::string& formulation, int elements) {
                  return formulation == "1d" || lx * lx * elements <= 640;
                });
  space.require("the layers ahead exist", {"ahead"}, [lx](int ahead) { return ahead <= lx; });
  space.require("a 1d block fits in shared memory", {"elements", "chunk"},
                [device, lx](int elements, int chunk) {
                  const int bytes = cube_bytes(lx, elements) + matrix_bytes(lx);
                  return model::occupancy(device, {chunk, 0, bytes}).blocks_per_sm > 0;
                });
  space.require("a 1d block of several elements has at most 8 points a thread",
                {"elements", "chunk"}, [lx](int elements, int chunk) {
                  return elements == 1 || lx * lx * lx * elements <= 8 * chunk;
                });
  return space;
}

/// Small blocks hide each other's barriers, so it takes the fewest elements that nearly fill warps.
std::vector<Parameters> likely_winners(int lx) {
  const auto fewest = [](const auto& is_enough) {
    const auto found = std::ranges::find_if(element_counts(), is_enough);
    return found == element_counts().end() ? 1 : *found;
  };
  const int planes = fewest([lx](int elements) {
    const int threads = lx * lx * elements;
    return threads >= 48 && 4 * threads >= 3 * 32 * divide_up(threads, 32);
  });
  std::vector<Parameters> ranking;
  for (const int held : {0, 1, 2}) {
    for (const int warps : {16, 12}) {
      ranking.push_back({{"formulation", "kstep"},
                         {"elements", planes},
                         {"ahead", 2},
                         {"held", held},
                         {"warps_per_sm", warps}});
    }
  }
  for (const int chunk : {128, 256}) {
    const int cubes = fewest([=](int elements) { return lx * lx * lx * elements >= chunk - 8; });
    ranking.push_back({{"formulation", "1d"}, {"elements", cubes}, {"chunk", chunk}});
  }
  return ranking;
}

}  // namespace

HelmholtzShape stand_in_for(const model::Device& device, const HelmholtzShape& shape) {
  const std::int64_t plenty = std::max<std::int64_t>(8LL * device.l2_bytes(), 128 << 20);
  return {shape.lx, std::min(shape.elements, plenty / bytes_of(HelmholtzShape{shape.lx, 1}))};
}

FamilySpace helmholtz_space(const model::Device& device, const HelmholtzShape& shape) {
  const auto instantiate = [lx = shape.lx](const Parameters& p) {
    const int elements = p.get("elements");
    if (p.get<std::string>("formulation") == "1d") {
      return Instantiation{template_name("helmholtz_1d", lx, elements, p.get("chunk")),
                           p.get("chunk"), cube_bytes(lx, elements)};
    }
    const int threads = lx * lx * elements;
    return Instantiation{template_name("helmholtz_kstep", lx, elements, p.get("ahead"),
                                       p.get("held"), min_blocks(p.get("warps_per_sm"), threads)),
                         threads};
  };
  return {.name = "launchfit.helmholtz",
          .index = shape.lx,
          .size = stand_in_for(device, shape).elements,
          .source = embedded::helmholtz_source,
          .space = configurations(device, shape.lx),
          .ranking = likely_winners(shape.lx),
          .instantiate = instantiate};
}

}  // namespace launchfit::detail::inline kernels
