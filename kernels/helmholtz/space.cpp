#include "embedded/helmholtz_operands_source.hpp"
#include "embedded/helmholtz_pencil_source.hpp"
#include "embedded/helmholtz_source.hpp"
#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit::detail::inline kernels {
namespace {

/// That of the space with only `kstep` and `1d`, whose stored winners are still right.
constexpr const char* first_fp64_fingerprint = "4b03a6c440bc89f7";

const std::vector<int>& element_counts() {
  static const std::vector counts{1, 2, 3, 4, 5, 7, 8, 16, 32};
  return counts;
}

const char* joined_source() {
  static const std::string source = std::string{embedded::helmholtz_operands_source} +
                                    embedded::helmholtz_source + embedded::helmholtz_pencil_source;
  return source.c_str();
}

/// What the kernels for one order and precision take of shared memory.
struct SharedLayout {
  int lx;
  int real_bytes;

  /// From one row of a cube to the next, and from one layer to the next, in values.
  struct Pitches {
    int row;
    int layer;
  };

  /// Of the copies for x and for y, such that the lines of a warp start in different banks.
  [[nodiscard]] std::array<Pitches, 2> pitches(const std::string& formulation) const {
    const int banks = 128 / real_bytes;
    if (formulation == "pencil")
      return {{{lx | 1, (lx | 1) * lx}, {lx, lx + round_up(lx * lx - lx, banks)}}};
    // Half a warp takes four values of each of four lines.
    const int row = round_up(lx + 4, 8) - 4;
    return {{{row, row * lx}, {row, row * lx}}};
  }

  [[nodiscard]] int pencil_bytes(const std::string& formulation, int elements, int ahead,
                                 const std::string& loads) const {
    const auto [x, y] = pitches(formulation);
    const int queued = loads == "async" ? 7 * ahead * lx * lx : 0;
    return ((x.layer + y.layer) * lx + queued) * elements * real_bytes;
  }

  [[nodiscard]] int flat_bytes(int elements) const {
    return 4 * real_bytes * lx * lx * lx * elements;
  }

  /// Beside the matrices, which are in static shared memory.
  [[nodiscard]] bool fits(const model::Device& device, int bytes) const {
    const int matrix_bytes = round_up(6 * real_bytes * lx * lx, 16) + 3 * 16 * lx;
    return model::occupancy(device, {32, 0, bytes + matrix_bytes}).blocks_per_sm > 0;
  }
};

Space configurations(const model::Device& device, const SharedLayout& layout) {
  const int lx = layout.lx;
  const int capability = device.compute_capability();
  const OnlyIf by_layers{"formulation", {"kstep", "pencil", "dmma"}};
  const OnlyIf by_lines{"formulation", {"pencil", "dmma"}};
  Space space;
  space.add("formulation", {"kstep", "1d", "pencil", "dmma"})
      .add("elements", element_counts())
      .add("chunk", {256, 128, 512, 1024}, OnlyIf{"formulation", {"1d"}})
      .add("ahead", {2, 1, 3, 4}, by_layers)
      .add("held", {0, 1, 2}, OnlyIf{"formulation", {"kstep"}})
      .add("warps_per_sm", {16, 12, 24, 32}, by_layers)
      .add("lines", {1, 2}, OnlyIf{"formulation", {"pencil"}})
      .add("loads", {"direct", "async"}, by_lines)
      .add("prefetch", {0, 1}, by_lines);
  space.require("the GPU has the formulation's instructions for this precision", {"formulation"},
                [=](const std::string& formulation) {
                  if (formulation == "dmma" && layout.real_bytes != 8) return false;
                  return capability >= 80 || formulation == "kstep" || formulation == "1d";
                });
  space.require("the GPU can prefetch in bulk", {"prefetch"},
                [=](int prefetch) { return prefetch == 0 || capability >= 90; });
  space.require("a block that is not 1d has at most 640 threads", {"formulation", "elements"},
                [lx](const std::string& formulation, int elements) {
                  return formulation == "1d" || lx * lx * elements <= 640;
                });
  space.require("the layers ahead exist", {"ahead"}, [lx](int ahead) { return ahead <= lx; });
  space.require("a 1d block fits in shared memory", {"elements", "chunk"},
                [=](int elements, int /*chunk*/) {
                  return layout.fits(device, layout.flat_bytes(elements));
                });
  space.require("a 1d block of several elements has at most 8 points a thread",
                {"elements", "chunk"}, [lx](int elements, int chunk) {
                  return elements == 1 || lx * lx * lx * elements <= 8 * chunk;
                });
  space.require(
      "the lines fit in shared memory", {"formulation", "elements", "ahead", "loads"},
      [=](const std::string& formulation, int elements, int ahead, const std::string& loads) {
        return layout.fits(device, layout.pencil_bytes(formulation, elements, ahead, loads));
      });
  return space;
}

/// Reading the matrices is the limit at high orders. Tensor cores spare most of that once a line
/// nearly fills a fragment, and two lines for each thread spare half. The limits were fitted on an
/// H200.
std::vector<Parameters> likely_by_lines(const SharedLayout& layout, int elements) {
  const bool is_fp32 = layout.real_bytes == 4;
  const int lines = is_fp32 && layout.lx >= 10 ? 2 : 1;
  std::vector<Parameters> pencils;
  std::vector<Parameters> on_tensor_cores;
  for (const auto& [loads, prefetch] : {std::pair{"direct", 0}, {"direct", 1}, {"async", 0}}) {
    for (const int ahead : {2, 4}) {
      on_tensor_cores.push_back({{"formulation", "dmma"},
                                 {"elements", elements},
                                 {"ahead", ahead},
                                 {"warps_per_sm", is_fp32 && lines == 1 ? 24 : 16},
                                 {"loads", loads},
                                 {"prefetch", prefetch}});
      pencils.push_back(on_tensor_cores.back());
      pencils.back().set("formulation", "pencil");
      pencils.back().set("lines", lines);
    }
  }
  if (is_fp32) return pencils;
  const bool tensor_cores_lead = layout.lx >= 7;
  std::vector<Parameters> ranking = tensor_cores_lead ? on_tensor_cores : pencils;
  ranking.push_back(tensor_cores_lead ? pencils.front() : on_tensor_cores.front());
  return ranking;
}

/// Small blocks hide each other's barriers, so it takes the fewest elements that nearly fill warps.
std::vector<Parameters> likely_winners(const model::Device& device, const SharedLayout& layout) {
  const int lx = layout.lx;
  const auto fewest = [](const auto& is_enough) {
    const auto found = std::ranges::find_if(element_counts(), is_enough);
    return found == element_counts().end() ? 1 : *found;
  };
  const int planes = fewest([lx](int elements) {
    const int threads = lx * lx * elements;
    return threads >= 48 && 4 * threads >= 3 * round_up(threads, 32);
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
  const std::vector<Parameters> by_lines = likely_by_lines(layout, planes);
  // Only there are they known to be faster, and some GPUs have slow FP64 tensor cores.
  const bool lines_lead = lx > 5 && device.compute_capability() == 90;
  ranking.insert(lines_lead ? ranking.begin() : ranking.end(), by_lines.begin(), by_lines.end());
  return ranking;
}

Instantiation instantiation_of(const SharedLayout& layout, const Parameters& p) {
  const auto formulation = p.get<std::string>("formulation");
  const int elements = p.get("elements");
  const auto named = [&](const char* kernel, auto... own) {
    return template_name(kernel, layout.real_bytes == 8 ? "double" : "float", layout.lx, elements,
                         own...);
  };
  if (formulation == "1d")
    return {named("helmholtz_1d", p.get("chunk")), p.get("chunk"), layout.flat_bytes(elements)};
  const int threads = layout.lx * layout.lx * elements;
  const int blocks = min_blocks(p.get("warps_per_sm"), threads);
  if (formulation == "kstep")
    return {named("helmholtz_kstep", p.get("ahead"), p.get("held"), blocks), threads};
  const auto loads = p.get<std::string>("loads");
  const auto [x, y] = layout.pitches(formulation);
  return {named("helmholtz_pencil", formulation == "dmma" ? 0 : p.get("lines"), p.get("ahead"),
                loads == "async", p.get("prefetch") == 1, x.row, x.layer, y.row, y.layer, blocks),
          round_up(threads, 32), layout.pencil_bytes(formulation, elements, p.get("ahead"), loads)};
}

}  // namespace

HelmholtzShape stand_in_for(const model::Device& device, const HelmholtzShape& shape,
                            int real_bytes) {
  const std::int64_t plenty = std::max<std::int64_t>(8LL * device.l2_bytes(), 128 << 20);
  return {shape.lx, std::min(shape.elements, plenty / bytes_of({shape.lx, 1}, real_bytes))};
}

FamilySpace helmholtz_space(const model::Device& device, const HelmholtzShape& shape,
                            int real_bytes) {
  const SharedLayout layout{shape.lx, real_bytes};
  return {.name = real_bytes == 8 ? "launchfit.helmholtz" : "launchfit.helmholtz_fp32",
          .index = shape.lx,
          .size = stand_in_for(device, shape, real_bytes).elements,
          .source = joined_source(),
          .space = configurations(device, layout),
          .ranking = likely_winners(device, layout),
          .instantiate = [layout](const Parameters& p) { return instantiation_of(layout, p); },
          .fingerprint = real_bytes == 8 ? first_fp64_fingerprint : ""};
}

}  // namespace launchfit::detail::inline kernels
