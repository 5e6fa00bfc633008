// The checks of `launchfit tune`. The stand-in driver's memory is the host's, so the kernels here
// are plain functions.

#include <cfloat>
#include <cmath>
#include <numbers>
#include <random>

#include "tests/support/npy.hpp"
#include "tests/tools/command.hpp"
#include "tests/tuning/problem_samples.hpp"
#include "tuning/check/on_gpu/output_checker.hpp"

namespace launchfit::test {
namespace {

constexpr std::size_t outputs = 1000;
constexpr std::size_t terms = 24;

/// Gives one output from its terms.
using RowKernel = std::function<float(std::size_t i, std::span<const float> row)>;

float forwards(std::size_t /*i*/, std::span<const float> row) {
  float sum = 0;
  for (const float term : row) sum += term == FLT_MAX ? 0 : term;
  return sum;
}

float backwards(std::size_t i, std::span<const float> row) {
  return forwards(i, std::vector(row.rbegin(), row.rend()));
}

class OutputChecks : public ::testing::Test {
 protected:
  OutputChecks() : x(outputs * terms) {
    std::ranges::generate(x, [this] { return std::normal_distribution<float>{}(random); });
  }

  /// Makes some rows add up to `left`, by their last term.
  void cancel_rows(std::size_t spacing, float left) {
    for (std::size_t i = 3; i < outputs; i += spacing) {
      const std::span row = std::span{x}.subspan(i * terms, terms);
      row.back() = left - forwards(i, row.first(terms - 1));
    }
  }

  /// The first is the default configuration. Gives `+` for each that passes, and `-` for the
  /// others.
  std::string verdicts(const std::vector<RowKernel>& kernels, const std::string& keys = "") {
    Folder folder;
    folder.write("x.npy", npy_of(x, "'<f4'"));
    const std::string text =
        "kernel: k\nsource: k.cu\nparameters: {A: 1}\nblock: 1\ngrid: 1\narguments:\n"
        "  out: {type: float, size: 1000, access: write" +
        keys +
        "}\n"
        "  x: {type: " +
        input_type + ", fill: {file: x.npy}}\n";
    // The driver must not start in the process that runs the other tests.
    const auto judge_all = [&] {
      const detail::Instance instance = instance_of(text, folder / "p.yaml");
      const detail::GpuQueue queue;
      detail::GpuArrays arrays{queue, instance, true};
      arrays.start_inspecting({.cubin = std::vector<std::uint8_t>(8)});
      detail::OutputChecker checker{arrays};
      auto* const out = detail::pointer_to<float>(arrays.all()[0].data.start);
      const std::span in{detail::pointer_to<const float>(arrays.all()[1].data.start), x.size()};
      std::string marks;
      std::vector<std::string> notices;
      for (const RowKernel& kernel : kernels) {
        const auto run = [&] {
          for (std::size_t i = 0; i < outputs; ++i)
            out[i] = kernel(i, in.subspan(i * terms, terms));
        };
        marks += checker.judge(run, marks.empty(), notices).fault ? '-' : '+';
      }
      EXPECT_TRUE(std::ranges::equal(in, x));
      folder.write("marks", marks);
    };
    EXPECT_EQ(in_child(judge_all), 0);
    return contents(folder / "marks");
  }

  /// The default, the same in another order, and that with one sign wrong or one term lost.
  std::string verdicts_with(const std::function<float(std::size_t, float)>& finish,
                            std::size_t spoilt) {
    return verdicts(
        {[&](std::size_t i, auto row) { return finish(i, forwards(i, row)); },
         [&](std::size_t i, auto row) { return finish(i, backwards(i, row)); },
         [&](std::size_t i, auto row) {
           return finish(i, (i == spoilt ? -1.0F : 1.0F) * backwards(i, row));
         },
         [&](std::size_t i, auto row) { return finish(i, backwards(i, row.first(terms - 1))); }});
  }

  std::mt19937 random{18};
  std::vector<float> x;
  std::string input_type = "float";
};

TEST_F(OutputChecks, NoMaskOverAnyShareWidensTheToleranceOfTheRest) {
  cancel_rows(100, 1e-6F);
  for (const float mask : {FLT_MAX, -1e9F, -1e4F}) {
    for (const std::size_t unmasked : {999U, 500U, 10U}) {
      const auto replace = [&](std::size_t i, float sum) { return i < unmasked ? sum : mask; };
      const auto add = [&](std::size_t i, float sum) { return i < unmasked ? sum : sum + mask; };
      EXPECT_EQ(verdicts_with(replace, 7) + verdicts_with(add, 7), "++--++--")
          << mask << " " << unmasked;
    }
  }
}

TEST_F(OutputChecks, EachElementOfAWideRangeHasItsOwnScale) {
  cancel_rows(100, 1e-6F);
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = std::ldexp(x[i], static_cast<int>(i / terms % 97) - 48);
  EXPECT_EQ(verdicts_with([](std::size_t /*i*/, float sum) { return sum; }, 97), "++--");
}

TEST_F(OutputChecks, ASumThatIsClampedAtZeroMayRoundEitherWay) {
  cancel_rows(10, 0);
  EXPECT_EQ(verdicts_with([](std::size_t /*i*/, float sum) { return std::max(sum, 0.0F); }, 7),
            "++--");
}

TEST_F(OutputChecks, LongSumsThatCancelEverywhereMayDifferByTheirRounding) {
  constexpr std::size_t length = 1024;
  for (std::size_t i = 0; i < length; ++i)
    x[i] = std::cos(5 * 2 * std::numbers::pi_v<float> * static_cast<float>(i) / length);
  // A pure tone's spectrum is all rounding, but for one peak.
  const auto spectrum = [](bool is_backwards, float offset) {
    return [=](std::size_t i, auto row) {
      const float* const tone = row.data() - i * terms;
      float sum = offset;
      for (std::size_t step = 0; step < length; ++step) {
        const std::size_t j = is_backwards ? length - 1 - step : step;
        sum += tone[j] * std::cos(2 * std::numbers::pi_v<float> *
                                  static_cast<float>(i * j % length) / length);
      }
      return sum;
    };
  };
  EXPECT_EQ(verdicts({spectrum(false, 0), spectrum(true, 0), spectrum(true, 0.01F)}), "++-");
}

TEST_F(OutputChecks, LargeInputsThatCancelExcuseNoLostResult) {
  for (float& value : std::span{x}.first(50 * terms)) value += 1e4F;
  const auto difference = [](std::size_t /*i*/, auto row) { return 0.1F * (row[0] - row[1]); };
  EXPECT_EQ(
      verdicts(
          {difference, [](std::size_t /*i*/, auto row) { return 0.1F * row[0] - 0.1F * row[1]; },
           [&](std::size_t i, auto row) { return difference(i, row) + (i == 7 ? 0.01F : 0); }}),
      "++-");
}

TEST_F(OutputChecks, ASentinelAmongTheTermsNeitherWidensNorNarrows) {
  for (std::size_t i = 0; i < outputs; ++i) x[i * terms + i % 20] = FLT_MAX;
  cancel_rows(10, 0);
  EXPECT_EQ(verdicts_with([](std::size_t /*i*/, float sum) { return sum; }, 7), "++--");
}

TEST_F(OutputChecks, WithNoRealInputsTheSpreadOfTheResultsTellsCancellationFromMasks) {
  input_type = "custom, bytes: 4";
  cancel_rows(1000, 1e-4F);
  EXPECT_EQ(verdicts_with([](std::size_t /*i*/, float sum) { return sum; }, 7), "++--");
  EXPECT_EQ(verdicts_with([](std::size_t i, float sum) { return i < 3 ? sum : 1e5F + sum; }, 1),
            "++--");
  const auto zero_or_far = [](float zero) {
    return [zero](std::size_t i, auto /*row*/) { return i == 0 ? zero : FLT_MAX; };
  };
  const auto ramp = [](float first) {
    return [first](std::size_t i, auto /*row*/) { return i == 1 ? first : static_cast<float>(i); };
  };
  EXPECT_EQ(verdicts({ramp(1), ramp(1.001F)}), "+-");
  EXPECT_EQ(verdicts({zero_or_far(0), zero_or_far(1e-3F)}), "+-");
}

TEST_F(OutputChecks, AGivenToleranceIsAllThatCounts) {
  cancel_rows(100, 1e-6F);
  EXPECT_EQ(verdicts({forwards, backwards}, ", tolerance: {relative: 1e-4}"), "+-");
}

TEST_F(OutputChecks, PartialSumsAreComparedByTheirTotal) {
  const auto spread_over = [](std::size_t parts, float total) {
    return [=](std::size_t i, auto /*row*/) {
      return i < parts ? total / static_cast<float>(parts) : 0;
    };
  };
  const std::vector<RowKernel> kernels{spread_over(3, 10), spread_over(700, 10),
                                       spread_over(700, 10.01F)};
  EXPECT_EQ(verdicts(kernels), "+--");
  EXPECT_EQ(verdicts(kernels, ", compare: sum"), "++-");
  EXPECT_EQ(verdicts(kernels, ", compare: sum, reference: 10.01"), "--+");
  EXPECT_EQ(verdicts(kernels, ", compare: sum, tolerance: {absolute: 0.02}"), "+++");
  const auto cancelling = [](std::size_t i, auto /*row*/) {
    return i % 2 == 0 ? 0.1F : -0.1000001F;
  };
  EXPECT_EQ(verdicts({cancelling, spread_over(3, 1)}, ", compare: sum, reference: 0"), "+-");
}

}  // namespace
}  // namespace launchfit::test
