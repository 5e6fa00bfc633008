#include <random>

#include "tests/fuzz/expression_fuzzer.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"
#include "tuning/expression/expression.hpp"

namespace launchfit::test {
namespace {

/// With its type, as `i:3`, `f:0.5`, `b:true`, `s:text` or `[i:1,i:2,]`.
std::string typed(const detail::Datum& datum) {
  if (const auto* const list = std::get_if<detail::List>(&datum)) {
    std::string text = "[";
    for (const Value& item : **list) text += typed(detail::datum_of(item)) + ",";
    return text + "]";
  }
  return std::string{"bifs"[datum.index()]} + ":" + detail::scalar_of(datum).text();
}

detail::Datum calculated(const std::string& text) {
  const std::vector<std::string> names{"block", "way"};
  return detail::Expression{{text, "my.json: Values"}, names}.evaluate([](std::size_t slot) {
    return slot == 0 ? detail::Datum{std::int64_t{48}} : detail::Datum{std::string{"fast"}};
  });
}

std::string expression_fault(const std::string& text) {
  return thrown<InputError>([&] { return calculated(text); });
}

std::string random_expression(std::mt19937& random, int depth) {
  const auto pick = [&](const std::vector<std::string>& words) {
    return words[random() % words.size()];
  };
  if (depth == 0)
    return pick({"0", "1", "2", "3", "7", "-5", "block", "0.5", "-2.25", "0.1", "True"});
  const std::string left = random_expression(random, depth - 1);
  const std::string right = random_expression(random, depth - 1);
  switch (random() % 8) {
    case 0: return "(" + left + ")";
    case 1: return "(" + left + " if " + right + " else " + random_expression(random, 0) + ")";
    case 2: return "(not " + left + ")";
    case 3: return "(" + left + ") ** " + pick({"2", "-1", "0", "2 ** 1"});
    default:
      return left + " " +
             pick({"+", "-", "*", "/", "//", "%", "//", "%", "<", "<=", "==", "!=", ">",
                   ">=", "and", "or"}) +
             " " + right;
  }
}

TEST(Expressions, MeanWhatPythonDoes) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"7 / 2", "f:3.5"},
      {"8 / 2", "f:4"},
      {"-7 // 2", "i:-4"},
      {"7 % -2", "i:-1"},
      {"1 // 0.1", "f:9"},
      {"block / 32 % 1", "f:0.5"},
      {"-2 ** 2", "i:-4"},
      {"2 ** -1", "f:0.5"},
      {"2 ** 3 ** 2", "i:512"},
      {"32 <= block * 2 <= 64", "b:false"},
      {"1 < 2 == 2 < 3", "b:true"},
      {"0 or block and way", "s:fast"},
      {"not 1 == 2", "b:true"},
      {"0 and 1 / 0", "i:0"},
      {"way == 'fast' != 1", "b:true"},
      {"block & block - 1 == 0", "b:false"},
      {"1 << 4 | 0x0f ^ 3", "i:28"},
      {"block not in (16, 32)", "b:true"},
      {"2 ** 53 + 1 == 2.0 ** 53", "b:false"},
      {"1 if block < 3 else 2 if block < 4 else 3", "i:3"},
      {"[1, 2.5, 'a',] + list(range(9, 2, -3))", "[i:1,f:2.5,s:a,i:9,i:6,i:3,]"},
      {"[2**block for block in range(block // 16) if block != 1]", "[i:1,i:4,]"},
      {"max([3, 9, 4]) + min(block, 5) + len(range(3)) + [4, 5][-1] + int(-2.7) + abs(-1)",
       "i:21"}};
  for (const auto& [text, value] : cases) EXPECT_EQ(typed(calculated(text)), value) << text;
}

TEST(Expressions, AgreeWithPythonOnRandomOnes) {
  std::mt19937 random{7};
  std::string checks;
  for (int i = 0; i < 2000; ++i) {
    const std::string text = random_expression(random, 1 + i % 3);
    try {
      checks += typed(calculated(text)) + ";" + text + "\n";
    } catch (const detail::DivisionByZero&) {
      checks += "e:zero;" + text + "\n";
    }
  }
  Folder folder;
  folder.write("checks", checks);
  const Outcome python = run_program(folder, {"python3", "-c", R"(
read = {"b": lambda text: text == "true", "i": int, "f": float, "e": str}
for line in open("checks"):
    ours, text = line.split(";")
    try:
        theirs = eval(text, {"block": 48})
    except ZeroDivisionError:
        theirs = "zero"
    value = read[ours[0]](ours[2:])
    if value != theirs or type(value) != type(theirs):
        print(line, theirs)
print("done")
)"});
  EXPECT_EQ(python.out, "done\n") << python.err;
}

TEST(Expressions, ErrorsPointAtTheColumn) {
  EXPECT_EQ(expression_fault("32 * blok <= 9"),
            "my.json: Values, column 6: unknown name \"blok\"; the nearest is \"block\"\n  32 * "
            "blok <= 9\n       ^");
  EXPECT_THAT(expression_fault("block * (2 + 3"), says("column 15", "\")\""));
  EXPECT_THAT(expression_fault("block > 1 && way"), says("column 11", "write and"));
  EXPECT_THAT(expression_fault("block = 1"), says("column 7", "=="));
  EXPECT_THAT(expression_fault("'\xc3\xa9' == way + 1"), says("column 12", "needs a number"));
  EXPECT_THAT(expression_fault("1 + 4 % (block - 48)"), says("column 7", "divides by zero"));
  EXPECT_THAT(expression_fault("[010]"), says("column 2", "not a number"));
  EXPECT_THAT(expression_fault(""), says("column 1", "a value"));
}

TEST(Expressions, CannotReachAnythingElse) {
  EXPECT_THAT(expression_fault("__import__('os')"), says("no function \"__import__\""));
  EXPECT_THAT(expression_fault("way.upper()"), says("column 4"));
  EXPECT_THAT(expression_fault("(lambda: 1)()"), says("column 8"));
}

TEST(Expressions, HaveLimits) {
  EXPECT_THAT(expression_fault(std::string(10'001, '1')), says("10000 characters"));
  for (const char* opening : {"(", "-", "not ", "[", "2**", "1 if 1 else ", "[0 for i in "}) {
    std::string text;
    for (int i = 0; i < 800; ++i) text += opening;
    EXPECT_THAT(expression_fault(text), says("50 levels")) << opening;
  }
  EXPECT_THAT(expression_fault("range(10 ** 18)"), says("100000 items"));
  EXPECT_THAT(expression_fault("[len(range(9999)) for i in range(9999)]"), says("2000000 steps"));
  for (const char* text : {"9 ** 9 ** 9", "1 << 9999999999", "9223372036854775807 + 1",
                           "(-9223372036854775807 - 1) // -1"})
    EXPECT_THAT(expression_fault(text), says("64 bits")) << text;

  std::string sum = "1";
  for (int i = 1; i < 5000; ++i) sum += "+1";
  EXPECT_EQ(typed(calculated(sum)), "i:5000");
}

TEST(Expressions, SurviveRandomTokens) {
  const std::vector<std::string> tokens{
      "n", "x",  "text", "sizes", "least", "-1",     "0",     "1e308", "'a'",  "(",      ")",
      "[", "]",  ",",    "+",     "-",     "*",      "/",     "//",    "%",    "**",     "<<",
      "<", "==", " in ", " not ", " if ",  " else ", " for ", "max(",  "int(", "range(", "\xff"};
  std::mt19937 random{3};
  for (int i = 0; i < 3000; ++i) {
    std::string text;
    for (int length = 1 + i % 7; length > 0; --length) text += tokens[random() % tokens.size()];
    EXPECT_EQ(
        LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()), 0);
  }
}

}  // namespace
}  // namespace launchfit::test
