#include <launchfit/options.hpp>

#include "config/src/option_keys.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"

namespace launchfit::test {
namespace {

class OptionsFile : public ::testing::Test {
 protected:
  Options load(const std::string& yaml) { return load_options(folder.write("options.yaml", yaml)); }
  std::string refusal(const std::string& yaml) {
    return thrown<InputError>([&] { return load(yaml); });
  }

  Folder folder;
};

TEST_F(OptionsFile, SetsEveryKey) {
  const Options options = load(R"(
KernelSizeInput: [/a.json, /b]
OutputSizes: false
OutputFile: /out.json
OverrideCooperativeGroups: true
Learn: true
LearnBudget: 0.5%
Usage: nvml
Frozen: true
Strict: true
UseMinimalKernelSizes: true
DeviceAliases:
  NVIDIA H200: NVIDIA H100
LogLevel: info
)");
  EXPECT_THAT(options.kernel_size_input, ElementsAre("/a.json", "/b"));
  EXPECT_FALSE(options.output_sizes);
  EXPECT_EQ(options.output_file, "/out.json");
  EXPECT_TRUE(options.override_cooperative_groups && options.learn && options.frozen &&
              options.strict && options.use_minimal_kernel_sizes);
  EXPECT_EQ(options.usage, Usage{UsageSource::Nvml});
  EXPECT_THAT(options.device_aliases, ElementsAre(::testing::Pair("NVIDIA H200", "NVIDIA H100")));
  EXPECT_EQ(options.log_level, LogLevel::Info);
  EXPECT_EQ(options.learn_budget, 0.5);
}

TEST_F(OptionsFile, TheShippedFileAndTheManualHaveEveryKey) {
  const fs::path shipped = project_file("config/launchfit.yaml");
  const Options loaded = load_options(shipped);
  const Options defaults;
  for (const detail::OptionKey& key : detail::option_keys()) {
    const std::string name{key.name};
    EXPECT_THAT(contents(shipped), says(name + ":"));
    EXPECT_THAT(contents(project_file("docs/options.md")), says("`" + name + "`"));
    const auto expect_default = [&]<typename Value>(Value Options::*member) {
      if constexpr (std::is_same_v<Value, detail::LimitsByKernel>) {
        EXPECT_TRUE((loaded.*member).empty());
      } else {
        EXPECT_TRUE(loaded.*member == defaults.*member) << name;
      }
    };
    std::visit(expect_default, key.member);
  }
}

TEST_F(OptionsFile, ReadsAsPeopleSaveIt) {
  using namespace std::string_literals;
  for (const std::string& yaml :
       {"Strict: yes"s, "# old line ends\rStrict: yes\r"s, "Strict: On  # why\n"s,
        "\xef\xbb\xbfStrict: TRUE\r\nLearn: no\r\n"s, "---\n\"Strict\": '1'\n...\n"s,
        "{\"Strict\": true}"s, "\xff\xfeS\0t\0r\0i\0c\0t\0:\0 \0o\0n\0"s}) {
    EXPECT_TRUE(load(yaml).strict) << yaml;
  }
  for (const char* yaml : {"", "# nothing\n", "Strict: off", "Strict: No"}) {
    EXPECT_FALSE(load(yaml).strict) << yaml;
  }
  for (const char* yaml : {"Usage: 40", "Usage: 40%", "Usage: 40.0", "Usage: 040"}) {
    EXPECT_EQ(load(yaml).usage, Usage{40}) << yaml;
  }
}

TEST_F(OptionsFile, PathsStartFromItsFolder) {
  const Options options = load("KernelSizeInput: my profiles/a.json\nOutputFile: out.json");
  EXPECT_THAT(options.kernel_size_input, ElementsAre(folder / "my profiles/a.json"));
  EXPECT_EQ(options.output_file, folder / "out.json");
}

TEST_F(OptionsFile, NamesTheNearestKey) {
  EXPECT_THAT(refusal("Learn: true\nOutputFlie: x"),
              says("options.yaml:2", "\"OutputFlie\"", "did you mean OutputFile?"));
  EXPECT_THAT(refusal("kernel_size_input: x"), says("did you mean KernelSizeInput?"));
}

TEST_F(OptionsFile, RefusesWhatIsAmbiguous) {
  EXPECT_THAT(refusal("Strict: maybe"), says("options.yaml:1: Strict", "true or false", "maybe"));
  EXPECT_THAT(refusal("Strict:"), says("Strict", "found nothing"));
  EXPECT_THAT(refusal("Strict: on\nStrict: off"), says("options.yaml:2", "set twice"));
  EXPECT_THAT(refusal("OutputFile: [a, b]"), says("one path", "a list"));
  EXPECT_THAT(refusal("DeviceAliases: H100"), says("a mapping"));
  EXPECT_THAT(refusal("DeviceAliases: {H200: A, h200: B}"), says("two aliases"));
  EXPECT_THAT(refusal("- Strict"), says("Key: value"));
  EXPECT_THAT(refusal("Learn: on\nStrict: [on"), says("options.yaml:", "not valid YAML"));
  EXPECT_THAT(refusal("Learn: on\n---\nStrict: on"), says("options.yaml:3", "second"));
  for (const char* usage : {"101", "-1", "0.5", "nan", "40 cats", "busy"}) {
    EXPECT_THAT(refusal(std::string{"Usage: "} + usage), says("0 to 100", usage));
  }
  for (const char* budget : {"101", "-1", "nan", "50 ms", "0,5"}) {
    EXPECT_THAT(refusal(std::string{"LearnBudget: "} + budget), says("percentage", budget));
  }
}

TEST_F(OptionsFile, RefusesMissingHugeAndDeepFiles) {
  EXPECT_THAT(thrown<InputError>([&] { return load_options(folder / "none.yaml"); }),
              says("none.yaml", "No such file"));
  EXPECT_THAT(refusal(std::string((1 << 20) + 1, '#')), says("limit of 1 MiB"));
  EXPECT_THAT(refusal("Strict: " + std::string(100'000, '[')), says("options.yaml"));
}

auto limits_are(int multiple, int max_block, std::optional<int> max_grid,
                std::optional<bool> power_of_two, bool learn) {
  return ::testing::FieldsAre(multiple, max_block, max_grid, power_of_two, learn);
}

TEST_F(OptionsFile, LimitsKernelsByToolAndIndex) {
  const Options options = load(R"(
KernelLimits:
  Calo::Grow[3]: {max_grid: 1024.0, power_of_two_blocks: no}
  "My tool[*]":
    learn: off
    block_multiple: 64
    max_block: '256'
)");
  using ::testing::Pair;
  EXPECT_THAT(options.kernel_limits,
              ElementsAre(Pair("Calo::Grow[3]", limits_are(1, 0, 1024, false, true)),
                          Pair("My tool[*]", limits_are(64, 256, {}, {}, false))));
}

TEST_F(OptionsFile, RefusesLimitsThatAreUnclear) {
  const auto refused = [this](const std::string& lines) {
    return refusal("KernelLimits:\n  " + lines);
  };
  for (const char* name : {"Tool", "Tool[-1]", "Tool[01]", "Tool[]", "\"[0]\"", "Tool[0]x"}) {
    EXPECT_THAT(refused(name + std::string{": {learn: no}"}), says("yaml:2", "Tool[index]"))
        << name;
  }
  EXPECT_THAT(refused("A[0]:\n    max_gird: 5"), says("yaml:3", "A[0]", "did you mean max_grid?"));
  for (const char* count : {"-1", "1.5", "many", "3000000000", "'1,024'", "[1]"}) {
    EXPECT_THAT(refused("A[0]:\n    max_grid: " + std::string{count}), says("a whole number"))
        << count;
  }
  EXPECT_THAT(refused("A[0]: {block_multiple: 0}"), says("from 1"));
  EXPECT_THAT(refused("A[0]: {learn: no, learn: yes}"), says("set twice"));
  EXPECT_THAT(refused("A[0]: {}\n  A[0]: {}"), says("yaml:3", "listed twice"));
  EXPECT_THAT(refused("A[0]: {max_grid:512}"), says("a space after the colon"));
  EXPECT_THAT(refused("A[0]: 1024"), says("such as {max_grid: 1024}"));
  EXPECT_THAT(refused("- A[0]"), says("Tool[0]: {max_grid: 1024}"));
}

using Environment = OptionsFile;

TEST_F(Environment, AddsToTheLimitsOfTheFile) {
  const Variable limits{"LAUNCHFIT_KERNEL_LIMITS", "B[0]: {max_grid: 8}; C[1]: {learn: false};"};
  const Options options =
      load("KernelLimits:\n  A[0]: {max_grid: 1}\n  B[0]: {max_grid: 2, max_block: 64}");
  using ::testing::Pair;
  EXPECT_THAT(options.kernel_limits, ElementsAre(Pair("A[0]", limits_are(1, 0, 1, {}, true)),
                                                 Pair("B[0]", limits_are(1, 64, 8, {}, true)),
                                                 Pair("C[1]", limits_are(1, 0, {}, {}, false))));
  const Variable bad{"LAUNCHFIT_KERNEL_LIMITS", "B[0]=max_grid=8"};
  EXPECT_THAT(refusal(""), says("LAUNCHFIT_KERNEL_LIMITS", "Tool[0]: {max_grid: 1024}"));
}

TEST_F(Environment, OverridesTheNamedFileWhichOverridesThePrograms) {
  const Variable config{"LAUNCHFIT_CONFIG", folder.write("site.yaml", "Usage: 20\nFrozen: on")};
  const Variable usage{"LAUNCHFIT_USAGE", "30"};
  const Options options = load("Usage: 10\nFrozen: off\nStrict: on");
  EXPECT_EQ(options.usage, Usage{30});
  EXPECT_TRUE(options.frozen);
  EXPECT_TRUE(options.strict);
  EXPECT_FALSE(options.use_environment);
}

TEST_F(Environment, TakesListsAndAliases) {
  const Variable inputs{"LAUNCHFIT_KERNEL_SIZE_INPUT", "a b.json::/c:"};
  const Variable aliases{"LAUNCHFIT_DEVICE_ALIASES", "A 1=B 2; C = D"};
  const Options options = load_options();
  EXPECT_THAT(options.kernel_size_input, ElementsAre("a b.json", "/c"));
  EXPECT_EQ(options.device_aliases, (detail::Aliases{{"A 1", "B 2"}, {"C", "D"}}));
}

TEST_F(Environment, IgnoresEmptyAndUnrelatedVariables) {
  const Variable empty{"LAUNCHFIT_OUTPUT_FILE", ""};
  const Variable site{"LAUNCHFIT_ROOT", "/opt"};
  EXPECT_EQ(load_options().output_file, "sizes.json");
}

TEST_F(Environment, NamesABadOrMisspeltVariable) {
  {
    const Variable bad{"LAUNCHFIT_FROZEN", "cold"};
    EXPECT_THAT(refusal(""), says("LAUNCHFIT_FROZEN", "\"cold\""));
  }
  const Variable misspelt{"LAUNCHFIT_OUTPUTFILE", "x"};
  EXPECT_THAT(refusal(""), says("did you mean LAUNCHFIT_OUTPUT_FILE?"));
}

}  // namespace
}  // namespace launchfit::test
