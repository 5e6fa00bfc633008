// `launchfit export`, whose headers are compiled.

#include "profiles/src/variants.hpp"
#include "tests/tools/command.hpp"

namespace launchfit::test {
namespace {

class Export : public WithCommand {
 protected:
  Export() {
    const auto entry = [](const char* gpu, const char* capability, const char* tool,
                          std::vector<detail::TunedVariant> variants) {
      return detail::Entry{
          .device = {gpu, capability}, .tool = tool, .variants = std::move(variants)};
    };
    const auto scale = [](std::int64_t size, int threads, const char* real) {
      return detail::TunedVariant{.size = {size},
                                  .parameters = {{"THREADS", threads}, {"REAL", real}}};
    };
    write("sizes.json", {entry("A100", "8.0", "scale", {scale(1000, 64, "double")}),
                         entry("H100", "9.0", "scale",
                               {scale(1000, 128, "float"), scale(1'000'000, 512, "half")}),
                         entry("H100\n*/ #error \\", "9.0", "2d::blur",
                               {{.index = 1,
                                 .parameters = {{"default", true},
                                                {"gain", 2.0},
                                                {"mode", "a \"b\" $(c)"},
                                                {"N", "uint16"},
                                                {"A", "half4"},
                                                {"B", "float8"},
                                                {"C", "Half"},
                                                {"D", "float1"},
                                                {"E", "uint2"}}}})});
  }
};

TEST_F(Export, TheHeaderPicksTheNearestWinnerAndNeedsNothingElse) {
  ASSERT_EQ(run({"export", "sizes.json", "-o", "tuned.hpp"}).status, 0);
  folder.write("use.cu", R"cpp(#include "tuned.hpp"
#include <string_view>
#include <type_traits>
                               namespace scale = launchfit_tuned::scale;
                               constexpr auto threads = [](auto tuned) { return decltype(tuned)::THREADS; };
                               static_assert(scale::dispatch(threads, 90, 20'000) == 128 &&
                                             scale::dispatch(threads, 90, 50'000) == 512);
                               static_assert(scale::dispatch(threads, 89, 50'000) == 64 && scale::dispatch(threads, 75) == 64);
                               static_assert(scale::dispatch(threads, 120, 1'000'000'000) == 512);
                               static_assert(std::is_same_v<scale::sm_90_1000000::REAL, __half> &&
                                             std::is_same_v<scale::sm_80_1000::REAL, double>);
                               using Blur = launchfit_tuned::n2d__blur_1::sm_90_any;
                               static_assert(Blur::default_ && 1 / Blur::gain == 0.5 && sizeof(Blur::N) == 2);
                               static_assert(Blur::A[0] == 'h' && Blur::B[0] == 'f' && Blur::C[0] == 'H');
                               static_assert(std::is_same_v<Blur::D, float1> && std::is_same_v<Blur::E, uint2>);
                               static_assert(std::string_view{Blur::mode} == "a \"b\" $(c)");
  )cpp");
  const Outcome compiled =
      run_program(folder, {"/usr/bin/env", "nvcc", "-std=c++17", "--ptx", "use.cu"});
  EXPECT_EQ(compiled.status, 0) << compiled.err;
}

TEST_F(Export, FlagsAreOfOneWinnerAndSafeInAShell) {
  EXPECT_EQ(run({"export", "sizes.json", "--flags", "--tool", "scale", "--arch", "sm_90", "--size",
                 "1000"})
                .out,
            "-DREAL=float -DTHREADS=128\n");
  EXPECT_THAT(run({"export", "sizes.json", "--flags", "--index", "1"}).out,
              says("'-Dmode=a \"b\" $(c)'", "-Dgain=2.0"));
  EXPECT_EQ(run({"export", "sizes.json", "--flags", "--tool", "scale"}).status, 2);
}

TEST_F(Export, NothingIsLostOrMadeUp) {
  const std::string profile = contents(folder / "sizes.json");
  EXPECT_EQ(run({"export", "sizes.json", "-o", "./sizes.json"}).status, 2);
  EXPECT_EQ(contents(folder / "sizes.json"), profile);
  EXPECT_EQ(run({"export", "sizes.json", "--device", "V100", "-o", "tuned.hpp"}).status, 1);
  EXPECT_FALSE(fs::exists(folder / "tuned.hpp"));
}

}  // namespace
}  // namespace launchfit::test
