// What the kernel families decide and compute without a GPU.

#include <numeric>
#include <set>

#include "kernels/helmholtz/helmholtz.hpp"
#include "kernels/smm/smm.hpp"
#include "kernels/transpose/transpose.hpp"
#include "tests/support/rig.hpp"
#include "tuning/jit/nvrtc.hpp"
#include "tuning/src/task.hpp"

namespace launchfit::test {
namespace {

class Families : public WithService {
 protected:
  void use_h200() {
    devices.front().name = "NVIDIA H200";
    devices.front().l2_bytes = 60 << 20;
  }

  /// Of the transposes, only the first `transposes` indices.
  void expect_shipped_results(int transposes) {
    options.kernel_size_input = {project_file("profiles/data")};
    options.strict = true;
    const KernelLibrary library{service()};
    const detail::VariantCache& cache = library.shelf();
    const auto expect_tuned = [&](const detail::FamilyJob& job) {
      EXPECT_EQ(cache.serve_or_predict(job).launch.origin, Origin::Tuned)
          << job.family.name << " " << job.family.index << " " << job.family.size.x;
    };
    for (int i = 0; i < transposes; ++i) {
      const TransposeShape shape{{512, 512, 256}, 4 << i % 3, static_cast<Permutation>(i / 3)};
      expect_tuned(transpose_job(cache, shape, first, second));
    }
    float result = 0;
    for (int lx = 2; lx <= detail::most_lx; ++lx) {
      const HelmholtzShape large{lx, 10'000'000};
      const HelmholtzShape of_200_megabytes{lx, 200'000'000 / detail::bytes_of({lx, 1}, 8)};
      expect_tuned(helmholtz_job(cache, large, {first}));
      expect_tuned(helmholtz_job(cache, of_200_megabytes, {first}));
      expect_tuned(detail::helmholtz_job<float>(cache, large, {&result}));
    }
    for (const int side : {4, 5, 8, 13, 16, 23, 32, 48, 64})
      expect_tuned(smm_job(cache, {side, side, side}, {.c = first}));
  }

  alignas(16) std::array<double, 16> memory{};
  double* first = memory.data();
  double* second = &memory[8];
};

TEST_F(Families, TheTransposeReferenceOrdersItsAxesAsNamed) {
  // Each word spells its place: 100 z + 10 y + x.
  const std::vector<std::uint16_t> input{0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121};
  const auto moved = [&](Permutation permutation) {
    return detail::transpose_reference({{2, 3, 2}, 2, permutation}, input);
  };
  EXPECT_THAT(moved(Permutation::YXZ),
              ElementsAre(0, 10, 20, 1, 11, 21, 100, 110, 120, 101, 111, 121));
  EXPECT_THAT(moved(Permutation::ZXY),
              ElementsAre(0, 100, 1, 101, 10, 110, 11, 111, 20, 120, 21, 121));
  EXPECT_THAT(moved(Permutation::YZX),
              ElementsAre(0, 10, 20, 100, 110, 120, 1, 11, 21, 101, 111, 121));
  EXPECT_THAT(moved(Permutation::ZYX),
              ElementsAre(0, 100, 10, 110, 20, 120, 1, 101, 11, 111, 21, 121));
  EXPECT_THAT(detail::transpose_reference({{3, 2}, 4}, input),
              ElementsAre(0, 1, 100, 101, 10, 11, 110, 111, 20, 21, 120, 121));
}

TEST_F(Families, FoldingAxesChangesNoResult) {
  for (int code = 0; code < 4 * 8; ++code) {
    const TransposeShape shape{{code % 2 == 0 ? 1 : 9, code / 2 % 2 == 0 ? 1 : 3, 1 + code / 4 % 2},
                               4,
                               static_cast<Permutation>(code / 8)};
    std::vector<std::uint16_t> input(static_cast<std::size_t>(detail::bytes_of(shape) / 2));
    std::iota(input.begin(), input.end(), 0);
    const auto [size, bytes, leading] = detail::folded_problem(shape);
    const Permutation same = leading == model::Leading::Z ? Permutation::ZYX : Permutation::YXZ;
    EXPECT_EQ(detail::transpose_reference({size, bytes, same}, input),
              detail::transpose_reference(shape, input));
  }
}

TEST_F(Families, TheHelmholtzReferenceGivesTheEnergyOfALinearField) {
  // Each matrix takes differences, so u = i + 2 j + 3 k has the gradient (1, 20, 300) everywhere.
  const std::vector<double> dx{-1, -1, 1, 1};
  const std::vector<double> dy{-10, -10, 10, 10};
  const std::vector<double> dz{-100, -100, 100, 100};
  const std::vector<double> u{0, 1, 2, 3, 3, 4, 5, 6};
  std::vector<std::vector<double>> factors;
  for (const double value : {0.5, 2.0, 3.0, 5.0, 7.0, 11.0, 13.0}) factors.emplace_back(8, value);
  std::vector<double> w(8, 99);
  detail::helmholtz_reference(
      {2, 1}, {w.data(), u.data(), dx.data(), dy.data(), dz.data(), factors[0].data(),
               factors[1].data(), factors[2].data(), factors[3].data(), factors[4].data(),
               factors[5].data(), factors[6].data()});
  EXPECT_EQ(std::inner_product(u.begin(), u.end(), w.begin(), 0.0),
            8 * 0.5 * (2 + 3 * 400 + 5 * 90'000 + 2 * (7 * 20 + 11 * 300 + 13 * 6000)));
  EXPECT_EQ(std::reduce(w.begin(), w.end()), 0);
}

TEST_F(Families, TheStackReferenceCountsFromOneAndTakesBTransposed) {
  const std::vector<std::int32_t> triples{2, 1, 2, 2, 1, 2};
  const std::vector<double> a{0, 1, 2, 3, 4};        // Rows (1 3) and (2 4).
  const std::vector<double> b{1, 0, 10, 0, 1, 100};  // Rows (1 0 10) and (0 1 100).
  std::vector<double> c(7, 1);
  detail::smm_reference({2, 3, 2}, {triples.data(), 2, a.data(), b.data(), c.data()});
  EXPECT_THAT(c, ElementsAre(1, 3, 5, 7, 9, 621, 841));
}

TEST_F(Families, EveryShapeHasAFirstChoiceOnEveryDevice) {
  const auto has_first_choice = [](const detail::FamilySpace& family) {
    return std::ranges::any_of(family.ranking,
                               [&](const Parameters& each) { return family.space.contains(each); });
  };
  for (const char* name : {"V100", "A100", "H100"}) {
    const model::Device device = model::Device::bundled(name);
    for (int lx = 2; lx <= detail::most_lx; ++lx) {
      for (const int bytes : {8, 4})
        EXPECT_TRUE(has_first_choice(detail::helmholtz_space(device, {lx, 1000}, bytes)))
            << name << lx;
    }
    for (int code = 0; code < 8 * 8 * 2; ++code) {
      const SmmShape shape{8 + code % 8 * 8, 8 + code / 8 % 8 * 8, code < 64 ? 1 : 64};
      EXPECT_TRUE(has_first_choice(detail::smm_space(device, shape))) << name << code;
    }
  }
}

TEST_F(Families, HelmholtzsRankedKstepAnd1dFitEveryDeviceUpToOrder12) {
  for (const char* name : {"V100", "A100", "H100"}) {
    for (int lx = 2; lx <= 12; ++lx) {
      const detail::FamilySpace family =
          detail::helmholtz_space(model::Device::bundled(name), {lx, 1000}, 8);
      for (const Parameters& each : family.ranking) {
        const auto formulation = each.get<std::string>("formulation");
        if (formulation != "kstep" && formulation != "1d") continue;
        EXPECT_TRUE(family.space.contains(each)) << name << " " << lx << " " << each.text();
      }
    }
  }
}

/// The first configuration of the ranking with each formulation, way of loading and prefetch.
std::vector<Parameters> one_of_each_kind(const detail::FamilySpace& mesh) {
  std::set<std::string> seen;
  std::vector<Parameters> chosen;
  for (const Parameters& each : mesh.ranking) {
    if (!mesh.space.contains(each)) continue;
    const std::size_t before = seen.size();
    for (const char* key : {"formulation", "loads", "prefetch"}) {
      if (const Value* value = each.find(key)) seen.insert(value->text());
    }
    if (seen.size() > before) chosen.push_back(each);
  }
  return chosen;
}

TEST_F(Families, EachAlgorithmCompilesForEachGeneration) {
  const detail::Nvrtc nvrtc;
  const auto compile = [&](const detail::FamilySpace& family, const Parameters& parameters,
                           const std::string& architecture) {
    const detail::CompileJob job{"family.cu",
                                 family.source,
                                 {family.instantiate(parameters).kernel},
                                 {"-default-device", "-arch=" + architecture}};
    EXPECT_NO_THROW(std::ignore = nvrtc.compile(job)) << job.kernels.front() << architecture;
  };
  for (const auto& [name, architecture] :
       {std::pair{"V100", "sm_75"}, {"A100", "sm_80"}, {"H100", "sm_90"}}) {
    const model::Device device = model::Device::bundled(name);
    const detail::FamilySpace stacks = detail::smm_space(device, {23, 16, 11});
    for (const Parameters& each : stacks.ranking) {
      if (stacks.space.contains(each)) compile(stacks, each, architecture);
    }
    for (const int bytes : {8, 4}) {
      const detail::FamilySpace mesh = detail::helmholtz_space(device, {10, 1}, bytes);
      for (const Parameters& each : one_of_each_kind(mesh)) compile(mesh, each, architecture);
    }
    const detail::FamilySpace array =
        detail::transpose_space(device, {{3, 1 << 20, 1 << 12}, 16, Permutation::ZYX});
    compile(array, array.ranking.front(), architecture);
  }
}

TEST_F(Families, MistakesAreRefusedBeforeTheGpuIsTouched) {
  const KernelLibrary library{service()};
  const auto fault = [](const auto& call) { return thrown<ArgumentError>(call); };
  const auto moving = [&](const TransposeShape& shape, const void* input, void* output) {
    return fault([&] { return transpose(library, shape, input, output); });
  };
  EXPECT_THAT(moving({{2, 2}, 3}, first, second), says("element_bytes is 3"));
  EXPECT_THAT(moving({{2, -2}}, first, second), says("size.y is -2"));
  EXPECT_THAT(moving({{1LL << 30, 1LL << 30, 1LL << 30}}, first, second), says("size.y"));
  EXPECT_THAT(moving({{2, 2}}, nullptr, second), says("input is null"));
  EXPECT_THAT(moving({{2, 2}, 16}, first, second + 1), says("output is not aligned", "16"));
  EXPECT_THAT(moving({{3, 3}, 8}, second, first), says("overlaps"));
  EXPECT_THAT(fault([&] { return helmholtz(library, {17, 1}, {}); }), says("lx is 17", "2 to 16"));
  EXPECT_THAT(fault([&] {
                return helmholtz(library, {2, 1}, {first, second});
              }),
              says("dx is null"));
  EXPECT_THAT(fault([&] {
                return helmholtz(library, {2, 1}, {first, first, first, first, first});
              }),
              says("u overlaps"));
  EXPECT_THAT(fault([&] { return smm(library, {4, 65, 4}, {}); }), says("n is 65", "1 to 64"));
  EXPECT_THAT(fault([&] { return smm(library, {4, 4, 4}, {nullptr, -1}); }), says("count is -1"));
  EXPECT_THAT(fault([&] { return tune(library, HelmholtzShape{4, 0}); }), says("elements is 0"));

  EXPECT_TRUE(transpose(library, {{5, 0}}, nullptr, nullptr).parameters.empty());
  EXPECT_TRUE(helmholtz(library, {4, 0}, {}).parameters.empty());
  EXPECT_TRUE(smm(library, {4, 4, 4}, {}).parameters.empty());
}

TEST_F(Families, TheShippedH100ProfileIsForTodaysSpaces) { expect_shipped_results(12); }

TEST_F(Families, TheShippedH200ProfileIsForTodaysSpaces) {
  use_h200();
  expect_shipped_results(11);
}

TEST_F(Families, HelmholtzStartsOnTensorCoresOnlyWhereThoseAreKnownToPay) {
  const auto start = [](const char* gpu, int lx, int bytes) {
    return detail::helmholtz_space(model::Device::bundled(gpu), {lx, 1000}, bytes)
        .ranking.front()
        .get<std::string>("formulation");
  };
  EXPECT_EQ(start("H100", 12, 8), "dmma");
  EXPECT_EQ(start("H100", 12, 4), "pencil");
  EXPECT_EQ(start("H100", 4, 8), "kstep");
  EXPECT_EQ(start("A100", 12, 8), "kstep");

  const KernelLibrary library{service(), {.helmholtz = {.pins = {{"formulation", "dmma"}}}}};
  EXPECT_TRUE(detail::helmholtz_job<float>(library.shelf(), {12, 1}, {}).options.pins.empty());
}

TEST_F(Families, HelmholtzResultsAndPinsFromItsSmallerSpaceStillServe) {
  options.kernel_size_input = {data_file("profile_v1_helmholtz.json")};
  options.strict = true;
  const auto served = [&](const Parameters& pins) {
    const KernelLibrary library{service(), {.helmholtz = {.pins = pins}}};
    return library.shelf().serve_or_predict(
        helmholtz_job(library.shelf(), {12, 1'000'000}, {first}));
  };
  EXPECT_EQ(served({}).launch.origin, Origin::Tuned);
  const Parameters stepped = served({}).parameters;
  EXPECT_EQ(stepped.text(), "formulation=kstep,elements=1,ahead=2,held=0,warps_per_sm=16");
  EXPECT_EQ(served(stepped).launch.origin, Origin::Pinned);
  EXPECT_EQ(served({{"formulation", "1d"}, {"elements", 1}, {"chunk", 512}}).launch.origin,
            Origin::Pinned);
}

// On an H100, the neighbours' tiles of 3 by 2 run these shapes at 0.53 to 0.66 of the best rate.
TEST_F(Families, AnUntunedWideCTakesLargeTilesWhateverItsNeighboursTook) {
  options.kernel_size_input = {project_file("profiles/data")};
  const KernelLibrary library{service()};
  for (const SmmShape& shape :
       std::vector<SmmShape>{{50, 25, 20}, {52, 18, 8}, {49, 47, 22}, {63, 63, 36}}) {
    const Variant chosen =
        library.shelf().serve_or_predict(smm_job(library.shelf(), shape, {.c = first}));
    EXPECT_EQ(chosen.launch.origin, Origin::Trial);
    EXPECT_EQ(chosen.parameters.get("tile_m"), 4) << chosen.parameters.text();
  }
}

TEST_F(Families, StacksStartInSlicesOnlyWhereOperandsAreLargeAndCIsNot) {
  const auto start = [](const SmmShape& shape) {
    return detail::smm_space(model::Device::bundled("H100"), shape)
        .ranking.front()
        .get<std::string>("algorithm");
  };
  EXPECT_EQ(start({32, 32, 32}), "sliced");
  EXPECT_EQ(start({7, 35, 44}), "sliced");
  EXPECT_EQ(start({13, 13, 13}), "direct");
  EXPECT_EQ(start({64, 64, 64}), "staged");
  EXPECT_EQ(start({33, 19, 33}), "staged");
  EXPECT_EQ(start({33, 19, 42}), "sliced");
  EXPECT_EQ(start({63, 15, 46}), "sliced");
  EXPECT_EQ(start({23, 42, 46}), "sliced");
}

TEST_F(Families, AnH200StagesLongOperandsThatAnH100Slices) {
  use_h200();
  const detail::FamilySpace family =
      detail::smm_space(model::Device::current(service()), {23, 42, 46});
  EXPECT_EQ(family.ranking.front().get<std::string>("algorithm"), "staged");
}

TEST_F(Families, StacksStartOnSmallerTilesWhereRegistersWouldSpill) {
  const auto tile = [](const SmmShape& shape) {
    const Parameters start = detail::smm_space(model::Device::bundled("H100"), shape).ranking[0];
    return std::pair{start.get("tile_m"), start.get("tile_n")};
  };
  EXPECT_EQ(tile({10, 62, 54}), std::pair(2, 3));
  EXPECT_EQ(tile({38, 13, 10}), std::pair(2, 2));
  EXPECT_EQ(tile({38, 13, 8}), std::pair(3, 2));
}

TEST_F(Families, APinLeavesTheRestOfAnUntunedStacksChoice) {
  const auto chosen = [&](const SmmShape& shape, const Parameters& pins) {
    const KernelLibrary library{service(), {.smm = {.pins = pins}}};
    const detail::VariantCache& cache = library.shelf();
    return cache.serve_or_predict(smm_serving_job(cache, shape, {.c = first})).parameters;
  };
  for (const SmmShape& shape : std::vector<SmmShape>{{5, 5, 5}, {13, 13, 13}, {32, 32, 32}}) {
    const Parameters pins{{"grouping", 12}, {"warps_per_sm", 8}};
    Parameters expected = chosen(shape, {});
    for (const auto& [name, value] : pins) expected.set(name, value);
    EXPECT_EQ(chosen(shape, pins), expected);
    EXPECT_EQ(chosen(shape, {{"algorithm", "sliced"}}).get<std::string>("algorithm"), "sliced");
  }
}

TEST_F(Families, StacksAreDependentLaunchesFromHopperOn) {
  EXPECT_TRUE(detail::smm_space(model::Device::bundled("H100"), {5, 5, 5}).is_dependent);
  EXPECT_FALSE(detail::smm_space(model::Device::bundled("A100"), {5, 5, 5}).is_dependent);
}

TEST_F(Families, StackResultsAndPinsFromTheSpaceWithoutSlicesStillServe) {
  options.kernel_size_input = {data_file("profile_v1_smm.json")};
  options.strict = true;
  const auto served = [&](const Parameters& pins) {
    const KernelLibrary library{service(), {.smm = {.pins = pins}}};
    return library.shelf().serve_or_predict(smm_job(library.shelf(), {32, 32, 32}, {.c = first}));
  };
  EXPECT_EQ(served({}).launch.origin, Origin::Tuned);
  const Parameters stored = served({}).parameters;
  EXPECT_EQ(stored.text(),
            "algorithm=direct,tile_m=2,tile_n=4,teams=2,warps_per_sm=8,grouping=32,batch=1");
  EXPECT_EQ(served(stored).launch.origin, Origin::Pinned);
}

TEST_F(Families, TheFirstReleasesTransposeResultsAndPinsStillServe) {
  options.kernel_size_input = {data_file("profile_v1_transpose.json")};
  options.strict = true;
  for (int code = 0; code < 12; ++code) {
    const TransposeShape shape{{512, 512, 256}, 4 << code % 3, static_cast<Permutation>(code / 3)};
    const auto served = [&](const Parameters& pins) {
      const KernelLibrary library{service(), {.transpose = {.pins = pins}}};
      return library.shelf().serve_or_predict(transpose_job(library.shelf(), shape, first, second));
    };
    EXPECT_EQ(served({}).launch.origin, Origin::Tuned);
    EXPECT_EQ(served(served({}).parameters).launch.origin, Origin::Pinned);
  }
}

// These two store their results under a fixed fingerprint, so no change makes those stale by
// itself. If this fails, keep the fixed one only if every stored winner is still right.
TEST_F(Families, SpacesWithAFixedFingerprintAreUnchanged) {
  const KernelLibrary library{service()};
  const detail::VariantCache& cache = library.shelf();
  const auto computed = [&](const detail::FamilyJob& job) {
    return detail::fingerprint_of(cache.problem_of(job, nullptr));
  };
  EXPECT_EQ(computed(helmholtz_job(cache, {12, 1'000'000}, {first})), "82d2ccf2ac7cb406");
  EXPECT_EQ(computed(smm_job(cache, {32, 32, 32}, {.c = first})), "be44e79d36cc01fb");
}

TEST_F(Families, ATransposesBlocksFollowTheInputOnlyWhereItsRowsAreFewTiles) {
  const Parameters square = model::Tiling{{64, 64}, 8, 1}.parameters();
  const auto kernel = [&](const ProblemSize& size) {
    return detail::transpose_space(model::Device::bundled("H100"), {size, 4})
        .instantiate(square)
        .kernel;
  };
  // The last five arguments: the runs' alignment, the whole axes in and out, and the blocks' axes.
  EXPECT_THAT(kernel({8192, 8192}), testing::EndsWith(",1,0,0,1,0>"));
  EXPECT_THAT(kernel({8192, 8191}), testing::EndsWith(",8,0,0,1,0>"));
  EXPECT_THAT(kernel({513, 100'001}), testing::EndsWith(",8,0,0,0,1>"));
  EXPECT_THAT(kernel({64, 100'001}), testing::EndsWith(",8,1,0,1,0>"));
}

}  // namespace
}  // namespace launchfit::test
