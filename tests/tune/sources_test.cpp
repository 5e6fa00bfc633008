// What compiles, with either compiler, and which edits keep a tuning.

#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

class Sources : public WithTuning {
 protected:
  /// Compiles a kernel that has `body`, after `head`. Gives the errors and warnings; and the exit
  /// status first, unless that is 0.
  std::string complaints(const std::string& head, const std::string& body,
                         const std::string& keys = "") {
    folder.write("k.cu", head + "\n__global__ void k(float* out) { " + body + " }\n");
    folder.write("k.yaml",
                 "kernel: k\nsource: k.cu\nparameters: {BLOCK_THREADS: [64, 128], T: 3, size: "
                 "1}\nblock: BLOCK_THREADS\ngrid: 1\n"
                 "arguments: {out: {type: float, size: 1, access: write}}\n" +
                     keys);
    const Outcome outcome =
        run({"tune", "k.yaml", "--compile-only", "--arch", "sm_90", "-j", "1", "--json"});
    const bool is_whole =
        outcome.status == 0 && nlohmann::json::parse(outcome.out)["compiled"] == 2;
    const bool has_warning = outcome.err.find("warning") != std::string::npos;
    return is_whole && !has_warning ? "" : std::to_string(outcome.status) + outcome.err;
  }

  static constexpr const char* nvcc = "compiler: nvcc\n";
};

TEST_F(Sources, ParametersDoNotReachTheToolkitsHeaders) {
  const std::string body =
      "using Sum = cub::BlockReduce<float, BLOCK_THREADS>; __shared__ Sum::TempStorage s; *out = "
      "Sum(s).Sum(T + size);";
  folder.write("own.cuh",
               "constexpr int before = T;\n#include "
               "<cub/block/block_reduce.cuh>\nstatic_assert(before == T);");
  EXPECT_EQ(complaints("#include <cub/block/block_reduce.cuh>", body), "");
  EXPECT_EQ(complaints("#include \"own.cuh\"", body), "");
  EXPECT_EQ(
      complaints("#include <array>\nstatic_assert(T == 3);", "*out = size + BLOCK_THREADS;", nvcc),
      "");
}

TEST_F(Sources, ADeclarationWithAParametersNameIsExplained) {
  EXPECT_THAT(complaints("template <int T> struct Tile {};", ""), says("parameter is a macro"));
  EXPECT_THAT(complaints("", "int size = 1;"), says("parameter is a macro"));
}

TEST_F(Sources, StandardHeadersAndNvccsImplicitNamesWorkUnderNvrtc) {
  EXPECT_EQ(complaints("#include <algorithm>\n#include <array>\n#include <cfloat>\n#include "
                       "<cmath>\n#include <cstddef>\n#include <cstdint>\n#include "
                       "<limits>\n#include <type_traits>\n#include <utility>",
                       "static_assert(std::is_same_v<std::uint32_t, uint32_t>); std::array<float, "
                       "2> a{FLT_MAX, std::numeric_limits<float>::min()};"
                       "std::size_t i = 1; std::swap(a[0], a[i]); *out = std::max(std::move(a[0]), "
                       "std::sqrt(a[1])) + INT64_C(1);"),
            "");
  EXPECT_EQ(complaints("#include <math.h>\n#include <stdint.h>\nusing namespace std;",
                       "*out = sqrt(*out) + abs(*out) + min(1, 2);"),
            "");
  EXPECT_EQ(complaints("#include <cmath>",
                       "*out = std::fpclassify(*out) + std::sqrt(2) + std::exp(T) + ulong(1);"),
            "");
  EXPECT_EQ(complaints("", "*out = M_PI + INT_MAX + uint(1) + INFINITY + std::sqrt(*out);"), "");
  EXPECT_EQ(complaints("constexpr int half_of(int n) { return n / 2; }\nstruct Pair { int a; int "
                       "first() const { return a; } };",
                       "constexpr int n = half_of(T); *out = n + Pair{1}.a + M_PI;"),
            "");
  EXPECT_EQ(complaints("typedef unsigned long uint64_t; constexpr int M_PI = 3;", "*out = M_PI;"),
            "");
}

TEST_F(Sources, AHeaderDoesNotUndoTheSourcesChangeToAParameter) {
  for (const char* const compiler : {"", nvcc}) {
    EXPECT_EQ(
        complaints(
            "constexpr int kept = T;\n# undef T\n#include <math.h>\ntemplate <int T> struct Of {};",
            "*out = kept;", compiler),
        "");
  }
  EXPECT_THAT(complaints("#undef T\n#define T 16\n#include <math.h>\nstatic_assert(T == 16);", ""),
              testing::AllOf(testing::StartsWith("0"), says("defined again")));
}

TEST_F(Sources, NamesThatEarlierReleasesTookStillWork) {
  EXPECT_EQ(complaints("#include <cstddef>\n#include <cstdint>\nusing namespace std;\ntypedef "
                       "unsigned char byte;",
                       "*out = byte(1) + std::uint_fast8_t(1);"),
            "");
  edit("mood: [0]", "mood: [0]\n  int32: [0, 1]");
  edit("type: int,", "type: int32,");
  EXPECT_EQ(run(tune_with({"--compile-only", "--arch", "sm_90"})).status, 0);
}

TEST_F(Sources, HeadersMayBeSavedAsEditorsDo) {
  fs::create_directory(folder / "sub");
  folder.write("a.h",
               "\xef\xbb\xbf#pragma once\r\n#include \"sub/a.h\" // caf\xe9\r\nconstexpr int outer "
               "= inner;");
  folder.write("sub/a.h", "\xef\xbb\xbf#pragma once\r\nconstexpr int inner = T;");
  for (const char* const compiler : {"", nvcc})
    EXPECT_EQ(complaints("#include \"a.h\"\n#include \"sub/../a.h\"", "*out = outer;", compiler),
              "");
  EXPECT_THAT(complaints("\nint broken = ;", "*out = outer;", "options: -include a.h"),
              says("k.cu(2): error"));
}

TEST_F(Sources, HostCodeNeedsNvccAndTheErrorSaysSo) {
  const std::string launcher =
      "__global__ void k(float*); void run() { k<<<1, BLOCK_THREADS>>>(nullptr); }";
  for (const std::string& head : {std::string{"#include <vector>"}, launcher})
    EXPECT_THAT(complaints(head, ""), says("compiler: nvcc"));
  EXPECT_THAT(complaints("", "", "options: --expt-relaxed-constexpr"), says("compiler: nvcc"));
  EXPECT_EQ(
      complaints("#include <vector>\n#if __has_include(<no_such>)\n#error\n#endif\n" + launcher,
                 "*out = A;", std::string{nvcc} + "options: [-D A=1, -Xcompiler -Wall]"),
      "");
  EXPECT_THAT(complaints("\nint broken = ;", "", nvcc), says("k.cu(2): error"));
  EXPECT_THAT(complaints("", "", std::string{nvcc} + "options: --no-such"), says("2", "--no-such"));
  EXPECT_THAT(complaints("#define T 4", "", nvcc), says("\"T\" is defined again"));
}

TEST_F(Sources, NvccTunesFromAnyFolderUsesTheCacheAndLeavesNoFiles) {
  const std::string odd = "$(touch made) \"b\"";
  fs::create_directories(folder / odd);
  fs::create_directories(folder / "tmp");
  fs::rename(folder / "moody.cu", folder / odd / "moody.h");
  folder.write(odd + "/moody.cu", "#include <vector>\n#include \"moody.h\"\n");
  folder.write(odd + "/p.yaml", std::string{yaml_problem} + nvcc);
  variables.push_back("TMPDIR=" + (folder / "tmp").string());
  EXPECT_EQ(run_for_json({"tune", odd + "/p.yaml"})["best"]["parameters"]["delay"], 10);
  EXPECT_EQ(run_for_json({"tune", odd + "/p.yaml", "--compile-only"})["from_cache"], 3);
  EXPECT_FALSE(fs::exists(folder / "made"));
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

TEST_F(Sources, OptionsCanBeTuned) {
  EXPECT_EQ(complaints("static_assert(TWICE == 2 * BLOCK_THREADS);", "",
                       "options: ['-DTWICE=2*{BLOCK_THREADS}', '--maxrregcount={BLOCK_THREADS}']"),
            "");
  EXPECT_THAT(complaints("", "", "options: ['-I{T}']"), says("cannot depend on a parameter"));
  edit("mood: [0]", "mood: [0]\n  FLAG: ['', '-DSLOW -DOTHER']");
  edit("block:", "options: '{FLAG}'\nblock:");
  edit("#define GOOD", "#ifdef OTHER\n#error chosen\n#endif\n#define GOOD", "moody.cu");
  const auto fates = run_for_json(tune_with({}))["fates"];
  edit("'{FLAG}'", "['{FLAG}', -DFIXED, '--maxrregcount=3{mood}']");
  ASSERT_EQ(run(tune_with({})).status, 0);
  EXPECT_EQ(run({"export", "sizes.json", "--flags", "--arch", "sm_90a"}).out,
            "-DFLAG= -Ddelay=10 -Dmood=0 --maxrregcount=30\n");
  EXPECT_EQ(std::pair(fates["measured"].get<int>(), fates["not_compiled"].get<int>()),
            std::pair(3, 3));
}

TEST_F(Sources, EditingACommentKeepsTheTuning) {
  folder.write("a.h", "// One.\nconstexpr int unused = 1;\n");
  edit("#define GOOD", "#include \"a.h\"\n#define GOOD", "moody.cu");
  ASSERT_EQ(run(tune_with({})).status, 0);
  const std::string profile = contents(folder / "sizes.json");
  edit("// Doubles", "/* More\r\n   lines. */\n\n// #include \"p.yaml\"\n// Twice", "moody.cu");
  edit("One.", "Two.", "a.h");
  EXPECT_EQ(run_for_json(tune_with({}))["resumed"], 3);
  EXPECT_EQ(contents(folder / "sizes.json"), profile);
  edit("= 1", "= 2", "a.h");
  EXPECT_EQ(run_for_json(tune_with({}))["resumed"], 0);
}

TEST_F(Sources, ASlowCompileAtTheEndIsReplaced) {
  edit("mood: [0]", "mood: [0, 8]");
  edit("delay: [30, 10, 20]", "delay: range(10, 40)");
  edit("block:", "constraints: [mood == 0 or delay == 11]\nblock:");
  // The history makes the search begin with the one whose compile never ends.
  folder.write("history.json", R"({"results": [
    {"configuration": {"mood": 8, "delay": 11}, "invalidity": "correct", "times": {"runtimes": [1]}},
    {"configuration": {"mood": 0, "delay": 11}, "invalidity": "correct", "times": {"runtimes": [8]}},
    {"configuration": {"mood": 0, "delay": 30}, "invalidity": "correct", "times": {"runtimes": [9]}}]})");
  const auto arguments = tune_with(
      {"--budget", "12", "-j", "2", "--history", "history.json", "--compile-deadline", "40"});
  EXPECT_EQ(run_for_json(arguments)["fates"]["measured"], 12);
  EXPECT_EQ(fate_of(8), "not tried");
}

}  // namespace
}  // namespace launchfit::test
