// Any bytes must give a value, or an InputError that points at a column. tools/fuzz.sh runs this.

#include "tests/fuzz/expression_fuzzer.hpp"

#include <cstdlib>

#include "tuning/expression/expression.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace launchfit::detail;
  const std::vector<std::string> names{"n", "x", "text", "sizes", "least"};
  const std::vector<Datum> values{std::int64_t{48}, -0.75, std::string{"fast"},
                                  make_list({1, 2.5, "a"}),
                                  std::numeric_limits<std::int64_t>::min()};
  try {
    const Expression expression{{{data, data + size}, "fuzz"}, names};
    if (Expression{{expression.canonical(), "fuzz"}, names}.names_used() != expression.names_used())
      std::abort();
    std::ignore = expression.evaluate([&](std::size_t slot) { return values.at(slot); });
  } catch (const launchfit::InputError& error) {
    if (!std::string_view{error.what()}.starts_with("fuzz, column ")) std::abort();
  }
  return 0;
}
