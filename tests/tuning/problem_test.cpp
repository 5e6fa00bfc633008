#include "profiles/src/variants.hpp"
#include "tests/tools/command.hpp"
#include "tests/tuning/problem_samples.hpp"
#include "tuning/problem/fills.hpp"

namespace launchfit::test {
namespace {

using detail::Argument;
using detail::Instance;

LaunchConfiguration default_sizes(const Instance& instance) {
  return detail::sizes_for(instance.geometry(instance.space().list(1).front()), instance.size())
      .sizes;
}

template <typename T>
std::vector<T> filled(const Instance& instance, std::size_t position, std::size_t piece = 0) {
  const Argument& argument = instance.problem().arguments.at(position);
  std::vector<T> values(std::min(bytes_of(argument, instance) - piece * detail::fill_piece_bytes,
                                 detail::fill_piece_bytes) /
                        sizeof(T));
  fill_piece(instance.problem(), argument, argument.fill, instance.shared_bindings(), piece,
             std::as_writable_bytes(std::span{values}));
  return values;
}

std::string t1_fault(const std::string& from, const std::string& to) {
  return thrown<InputError>(
      [&] { return instance_of(replaced(ktt_problem, from, to), "my.json"); });
}

Instance yaml_with(const std::string& from, const std::string& to) {
  return instance_of(replaced(yaml_problem, from, to), "my.yaml");
}

std::string yaml_fault(const std::string& from, const std::string& to) {
  return thrown<InputError>([&] { return filled<float>(yaml_with(from, to), 1); });
}

TEST(Problems, KttsDialect) {
  const Instance instance = instance_of(ktt_problem, "my.json");
  const detail::Problem& problem = instance.problem();
  EXPECT_EQ(instance.space().count(), 4U) << "a repeat counts once, and dividing by zero rules out";
  EXPECT_EQ(default_sizes(instance), (LaunchConfiguration{20, 3, 1, 48, 1, 1}));
  EXPECT_EQ(default_sizes(instance_of(replaced(ktt_problem, "OpenCL", "CUDA"), "my.json")).grid_x,
            1000);
  EXPECT_EQ(instance.geometry(instance.space().list(1).front()).shared_bytes, 16 + 4 * 8);
  EXPECT_EQ(problem.kernel_text(), "scale<float, WIDTH>");
  EXPECT_EQ(problem.tool, "scale");
  EXPECT_EQ(problem.search, detail::SearchKind::Exhaustive);
  EXPECT_EQ(problem.budget.trials, 7U);
  EXPECT_EQ(problem.budget.time, std::chrono::duration<double>{1.5});

  EXPECT_THAT(filled<float>(instance, 1), ElementsAre(0, 0.5, 1, -1));
  const auto [least, most] = std::ranges::minmax(filled<float>(instance, 2));
  EXPECT_TRUE(least >= 0 && least < 1 && most > 19 && most <= 20);
  EXPECT_THAT(filled<std::int64_t>(instance, 3), ElementsAre(9007199254740993));
  const detail::ErrorBounds bounds = problem.arguments[0].bounds.value_or(detail::ErrorBounds{});
  EXPECT_EQ(std::pair(bounds.absolute, bounds.relative), std::pair(1e-4, 0.01));
  EXPECT_TRUE(problem.arguments[0].is_checked);
  EXPECT_FALSE(problem.arguments[2].is_checked);
  EXPECT_THAT(thrown<ArgumentError>([] { return instance_of(ktt_problem, "my.json", 5); }),
              says("spells out its grid"));
}

TEST(Problems, KernelTunersDialect) {
  const Instance instance = instance_of(kernel_tuner_problem, "my.json");
  const detail::Problem& problem = instance.problem();
  EXPECT_EQ(instance.space().list(1).front().text(),
            "block_size_x=48,tile=3,loop_unroll_factor_k=0");
  EXPECT_THAT(problem.notices, ElementsAre(says("TuningParameters[2].Default"), says("\"pso\"")));
  EXPECT_EQ(default_sizes(instance), (LaunchConfiguration{7, 7, 1, 48, 1, 1}));
  EXPECT_EQ(default_sizes(instance_of(kernel_tuner_problem, "my.json", {145, 2})),
            (LaunchConfiguration{2, 2, 1, 48, 1, 1}));
  EXPECT_EQ(filled<float>(instance, 0), std::vector<float>(7000));
  EXPECT_LT(std::ranges::min(filled<float>(instance, 1)), -2) << "its Random is normal";
  EXPECT_EQ(filled<float>(instance, 2).size(), 4U);
  EXPECT_EQ(problem.arguments[2].memory, Argument::Memory::ConstantAndArray);
  EXPECT_FALSE(problem.arguments[1].is_checked);
}

TEST(Problems, T1MistakesNameThePlace) {
  EXPECT_THAT(t1_fault("WIDTH % STEP", "WIDTH % STPE"),
              says("my.json: ConfigurationSpace.Conditions[0].Expression, column 9"));
  EXPECT_THAT(t1_fault("[48,", "[-48,"),
              says("TuningParameters[0].Values", "not of the Type uint"));
  EXPECT_THAT(t1_fault("\"GAIN\"", "\"A B\""),
              says("TuningParameters[1].Name", "cannot be a name"));
  EXPECT_THAT(t1_fault("\"GAIN\"", "\"WIDTH\""), says("is taken"));
  EXPECT_THAT(t1_fault("float2", "float5"), says("Arguments[1].Type", "unknown type"));
  EXPECT_THAT(t1_fault("\"Random\"", "\"Script\""), says("Arguments[2].FillType", "use BinaryRaw"));
  EXPECT_THAT(t1_fault("\"Size\": 999,", ""), says("Arguments[2]", "no size"));
  EXPECT_THAT(t1_fault(R"("TargetName": "out")", R"("TargetName": "put")"),
              says("TargetName", "\"put\""));
  EXPECT_THAT(t1_fault("KernelFile", "File"),
              says("my.json: KernelSpecification", "\"KernelFile\" is missing"));
  EXPECT_THAT(t1_fault("1.5}", "1.5,}"), says("my.json:8:", "trailing comma"));
}

TEST(Problems, YamlValuesReadAsPeopleWriteThem) {
  const auto values = [](const std::string& text) {
    return *yaml_with("[30, 10, 20]", text).problem().parameters[1].values;
  };
  EXPECT_THAT(values("range(1, 4)"), ElementsAre(1, 2, 3));
  EXPECT_THAT(values("[8, range(1, 9, 7), 2**4]"), ElementsAre(8, 1, 16));
  EXPECT_THAT(values("[2 * i for i in range(1, 3)]"), ElementsAre(2, 4));
  EXPECT_THAT(values("[unsigned int, '1.5f', False, .5]"),
              ElementsAre("unsigned int", "1.5f", false, 0.5));
  EXPECT_THAT(values("\n    - 4\n    - 5"), ElementsAre(4, 5));
  EXPECT_EQ(default_sizes(yaml_with(
                "block: 128", "block: [min(delay, 16), 2]\nitems_per_block: 1\nmax_grid: 50")),
            (LaunchConfiguration{50, 1, 1, 16, 2, 1}));
}

TEST(Problems, YamlMistakesNameTheLine) {
  EXPECT_THAT(yaml_fault("block:", "blok:"), says("my.yaml:7: blok", "did you mean block?"));
  EXPECT_THAT(yaml_fault("mood: [0]", "delay: 1"), says("my.yaml:5: delay", "set twice"));
  EXPECT_THAT(yaml_fault("block: 128", "block: 1\ngrid: 1"),
              says("my.yaml:8: grid", "problem_size"));
  EXPECT_THAT(yaml_fault("block: 128", "block: 1\nconstraints:\n- !mood or delay"),
              says("my.yaml:9", "write not"));
  EXPECT_THAT(yaml_fault(", fill: i + 1", ""),
              says("my.yaml:10: input", "\"fill\" is missing", "access: write"));
  EXPECT_THAT(yaml_fault("i + 1", "max(i, 1)"), says("my.yaml:10", "quotes"));
  EXPECT_THAT(yaml_fault("size: count, fill", "size: delay, fill"),
              says("my.yaml:10: size", "max()"));
  EXPECT_THAT(yaml_fault("float, size: count, fill: i + 1", "uint8, size: 1000, fill: i + 1"),
              says("element 255 is 256"));
  EXPECT_THAT(yaml_fault("i + 1", "{file: none.bin}"),
              says("my.yaml:10", "none.bin: cannot be read"));
  EXPECT_THAT(yaml_fault("[0]", "[\"1\\n#include <x>\"]"), says("cannot be a macro's value"));
}

TEST(Problems, AConstraintThatIsAListIsRefused) {
  const Space space =
      yaml_with("block: 128", "block: 1\nconstraints:\n- delay > 1, delay < 20").space();
  EXPECT_THAT(thrown<InputError>([&] { return space.count(); }), says("my.yaml:9", "gives a list"));
}

TEST(Problems, FillsHoldAcrossPiecesTypesAndFiles) {
  const std::string input = "{type: float, size: count, fill: i + 1}";
  EXPECT_THAT(
      filled<std::int64_t>(yaml_with(input, "{type: int64, size: 2**18 + 2, fill: -i}"), 1, 1),
      ElementsAre(-262144, -262145));
  EXPECT_THAT(filled<std::uint16_t>(yaml_with(input, "{type: half, size: 2, fill: i - 2.5}"), 1),
              ElementsAre(0xc100, 0xbe00));
  const Instance dice = yaml_with(input, "{type: uint64, size: 2**19, fill: {random: 5}}");
  EXPECT_EQ(std::ranges::max(filled<std::uint64_t>(dice, 1)), 5U);
  EXPECT_TRUE(filled<std::uint64_t>(dice, 1) != filled<std::uint64_t>(dice, 1, 1));

  Folder folder;
  const std::string path = folder.write("data.bin", "abcdef").string();
  EXPECT_THAT(
      filled<char>(yaml_with(input, "{type: custom, bytes: 3, fill: {file: " + path + "}}"), 1),
      ElementsAre('a', 'b', 'c', 'd', 'e', 'f'));
  EXPECT_THAT(yaml_fault("i + 1", "{file: " + path + "}"), says("has 6 bytes", "4004"));
}

using SpaceCommand = WithCommand;

TEST_F(SpaceCommand, CountsOtherLanguagesWhichTuneRefusesByName) {
  for (const char* language : {"OpenCL", "Vulkan"}) {
    folder.write("p.json", replaced(ktt_problem, "CUDA", language));
    EXPECT_EQ(run_for_json({"space", "p.json"})["count"], 4);
    const Outcome outcome = run({"tune", "p.json"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says(language, "only CUDA"));
  }
}

TEST_F(SpaceCommand, NamesTheConstraintThatLeavesNothing) {
  folder.write("p.yaml", std::string{yaml_problem} + "constraints: [count % delay == 0]\n");
  const Outcome outcome = run({"space", "p.yaml"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out + outcome.err, says("0 valid", "count % delay == 0"));
  EXPECT_EQ(run_for_json({"space", "--size", "20", "p.yaml"})["count"], 2);
  EXPECT_EQ(run_for_json({"space", project_file("examples/convolution/convolution.yaml")})["count"],
            3402);
}

TEST_F(SpaceCommand, CountsRealFiles) {
  const char* const named = std::getenv("LAUNCHFIT_TEST_DATA");
  if (named == nullptr || !fs::exists(fs::path{named} / "t1"))
    GTEST_SKIP() << "LAUNCHFIT_TEST_DATA names no folder of T1 files";
  for (const auto& [name, count] : {std::pair{"convolution_milo", 4362},
                                    {"hotspot_milo", 82984},
                                    {"dedispersion_milo", 11130},
                                    {"CoulombSum3d", 210},
                                    {"KernelTuningCudaScript", 4}}) {
    const fs::path file = fs::path{named} / "t1" / (std::string{name} + ".json");
    EXPECT_EQ(run_for_json({"space", file})["count"], count) << name;
    EXPECT_GT(default_sizes(instance_of(contents(file), file)).grid_x, 1) << name;
  }
}

}  // namespace
}  // namespace launchfit::test
