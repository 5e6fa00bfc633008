#include <bit>
#include <cstring>
#include <random>

#include "survey/replay/words.hpp"
#include "tests/support/matchers.hpp"

namespace launchfit::test {
namespace {

namespace words = detail::words;

template <typename T>
words::Difference difference_between(const std::vector<T>& result, const std::vector<T>& expected) {
  const auto words_of = [](const std::vector<T>& values) {
    std::vector<words::Word> all(values.size() * sizeof(T) / sizeof(words::Word));
    std::memcpy(all.data(), values.data(), values.size() * sizeof(T));
    return all;
  };
  const std::vector<words::Word> got = words_of(result);
  const std::vector<words::Word> wanted = words_of(expected);
  const std::vector<words::Word> before(got.size());
  words::Difference difference;
  for (std::size_t i = 0; i < got.size(); ++i)
    words::compare_word({before.data(), got.data(), wanted.data(), got.size(), 256}, i, difference);
  return difference;
}

TEST(Words, RoundingIsAllowedToRealsAlone) {
  EXPECT_EQ(difference_between<float>({1.000001F, 5}, {1, 5}).rounded, 1U);
  EXPECT_EQ(difference_between<float>({1.001F, 5}, {1, 5}).differing, 1U);
  EXPECT_EQ(difference_between<double>({1.1 + 1e-14}, {1.1}).differing, 0U);
  EXPECT_EQ(difference_between<double>({1.1 + 1e-9}, {1.1}).differing, 1U);
  EXPECT_EQ(difference_between<int>({100'000'001, 5}, {100'000'000, 5}).differing, 1U);
  EXPECT_EQ(difference_between<std::uint64_t>({0x7f12'3456'0008}, {0x7f12'3456'0000}).differing,
            1U);
}

TEST(Words, AnIntegerBesideARealIsNoDouble) {
  const auto real = std::bit_cast<words::Word>(1.5F);
  EXPECT_EQ(difference_between<words::Word>({7, real}, {8, real}).differing, 1U);
}

TEST(Words, ASmallUpdateThatIsLostIsNoRounding) {
  const auto pair_of = [](float value) {
    return std::array{std::bit_cast<words::Word>(value), 0U};
  };
  const auto before = pair_of(1);
  const auto updated = pair_of(1.00002F);
  for (const bool is_repeatable : {true, false}) {
    words::Difference difference;
    words::compare_word({before.data(), before.data(), updated.data(), 2, 256, is_repeatable}, 0,
                        difference);
    EXPECT_EQ(difference.differing, is_repeatable ? 1U : 0U);
  }
}

TEST(Words, OnlyRoundedNeighboursWidenATolerance) {
  EXPECT_EQ(difference_between<float>({1.1e-4F, 30.00001F}, {1e-4F, 30}).differing, 0U);
  EXPECT_EQ(difference_between<float>({1.1e-4F, 1e12F}, {1e-4F, 1e12F}).differing, 1U);
}

TEST(Words, ADisturbanceIsSmallButMoreThanRoundingAndSparesAddresses) {
  std::mt19937 random{1};
  std::vector<float> reals(1000);
  for (float& real : reals) real = std::uniform_real_distribution<float>{-9, 9}(random);
  std::vector<words::Word> bits(reals.size());
  std::memcpy(bits.data(), reals.data(), reals.size() * sizeof(float));
  std::vector<float> disturbed;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    disturbed.push_back(std::bit_cast<float>(
        words::disturbed(bits.data(), bits.size(), i, words::Disturbance::AllWords)));
    EXPECT_NEAR(disturbed[i] / reals[i], 1, 0.01);
    EXPECT_EQ(words::disturbed(bits.data(), bits.size(), i, words::Disturbance::ZeroRuns), bits[i]);
  }
  EXPECT_NEAR(static_cast<double>(difference_between(disturbed, reals).differing), 500, 60);

  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = i % 2 == 0 ? 0x12345600U : 0x7f33U;
  for (std::size_t i = 0; i < bits.size(); ++i)
    EXPECT_EQ(words::disturbed(bits.data(), bits.size(), i, words::Disturbance::AllWords), bits[i]);
}

}  // namespace
}  // namespace launchfit::test
