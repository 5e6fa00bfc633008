#include <cstring>

#include "tests/support/files.hpp"
#include "tests/support/matchers.hpp"
#include "tuning/formats/capture.hpp"
#include "tuning/problem/fills.hpp"
#include "tuning/problem/packing.hpp"

namespace launchfit::test {
namespace {

/// A launch of `k(int* out, const int* in, struct { int n; const int* table; })`, whose first two
/// arrays share an allocation. Its module has the variable `ns::factor`.
class CapturedProblem : public ::testing::Test {
 protected:
  template <typename T>
  static std::vector<std::uint8_t> bytes_in(const std::vector<T>& values) {
    std::vector<std::uint8_t> bytes(values.size() * sizeof(T));
    std::memcpy(bytes.data(), values.data(), bytes.size());
    return bytes;
  }

  CapturedProblem() {
    for (const auto& [name, values] : std::map<std::string, std::vector<int>>{
             {"before", {0, 0, 1, 2, 3}}, {"after", {8, 9, 1, 2, 3}}, {"one", {5}}}) {
      const std::vector<std::uint8_t> bytes = bytes_in(values);
      folder.write("kept/pieces/" + name, {bytes.begin(), bytes.end()});
    }
    using Addresses = std::vector<std::uint64_t>;
    folder.write(
        "kept/k.json",
        detail::format_capture({.symbol = "k",
                                .parameters = {bytes_in(Addresses{4096}), bytes_in(Addresses{4104}),
                                               bytes_in(Addresses{2, 8192})},
                                .regions = {{"", 4096, 20, {"before"}, {"after"}},
                                            {"", 8192, 4, {"one"}, {"one"}},
                                            {"_ZN2ns6factorE", 64, 4, {"one"}, {"one"}}}}));
  }

  detail::Problem problem_from(const std::string& yaml) {
    return detail::parse_problem(yaml, folder / "p.yaml", detail::Reading::Whole);
  }

  static std::vector<int> values_of(const detail::Problem& problem, std::size_t position,
                                    bool is_reference = false) {
    const detail::Argument& argument = problem.arguments.at(position);
    const detail::Instance instance{std::make_shared<const detail::Problem>(problem)};
    std::vector<int> values(detail::bytes_of(argument, instance) / sizeof(int));
    detail::fill_piece(problem, argument,
                       is_reference ? argument.reference.value_or(detail::Fill{}) : argument.fill,
                       {}, 0, std::as_writable_bytes(std::span{values}));
    return values;
  }

  std::string refusal_after(const std::string& from, const std::string& to) {
    return thrown<InputError>([&] { return values_of(problem_from(replaced(text, from, to)), 1); });
  }

  Folder folder;
  std::string text = R"(capture: kept/k.json
source: k.cu
kernel: k
parameters: {THREADS: 32}
block: THREADS
grid: 1
arguments:
  out: {type: int, access: write}
  in: {type: int, access: read}
  more: {fields: {n: {type: int}, table: {type: int, access: read}}}
  factor: {type: int, memory: constant}
)";
};

TEST_F(CapturedProblem, TakesInputsAndOutputsFromTheLaunch) {
  using ::testing::ElementsAre;
  const detail::Problem problem = problem_from(text);
  EXPECT_THAT(values_of(problem, 0), ElementsAre(0, 0));
  EXPECT_THAT(values_of(problem, 0, /*is_reference=*/true), ElementsAre(8, 9));
  EXPECT_THAT(values_of(problem, 1), ElementsAre(1, 2, 3));
  EXPECT_THAT(values_of(problem, 2), ElementsAre(2));
  EXPECT_THAT(values_of(problem, 3), ElementsAre(5));
  EXPECT_THAT(values_of(problem, 5), ElementsAre(5));
  EXPECT_THAT(
      values_of(problem_from(replaced(text, "n: {type: int}", "n: {type: int, value: 4}")), 2),
      ElementsAre(4));
}

TEST_F(CapturedProblem, SaysWhereTheFileAndTheCaptureDisagree) {
  EXPECT_THAT(refusal_after("  out: {type: int, access: write}\n", ""),
              says("p.yaml:1: capture", "k has 3 parameters"));
  EXPECT_THAT(refusal_after("int, access: write", "int"),
              says("p.yaml:8: out", "give an array an access"));
  EXPECT_THAT(refusal_after("int, access: write", "uint64"), says("holds an address"));
  EXPECT_THAT(refusal_after("access: read", "size: 4"), says("the capture has 12 bytes"));
  EXPECT_THAT(refusal_after("factor", "actor"), says("is no variable"));
  EXPECT_THAT(refusal_after("k.json", "pieces/one"), says("cannot be read as a capture"));
  fs::remove(folder / "kept/pieces/before");
  EXPECT_THAT(refusal_after("k.cu", "k.cu"), says("before: is missing"));
}

}  // namespace
}  // namespace launchfit::test
