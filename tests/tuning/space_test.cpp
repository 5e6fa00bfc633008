#include <map>
#include <set>

#include <launchfit/space.hpp>
#include "tests/support/matchers.hpp"
#include "tests/support/samples.hpp"

namespace launchfit::test {
namespace {

std::multiset<std::string> texts_of(const std::vector<Parameters>& configurations) {
  std::multiset<std::string> texts;
  for (const Parameters& parameters : configurations) texts.insert(parameters.text());
  return texts;
}

std::string axis_name(int axis) { return "p" + std::to_string(axis); }

Space trillion_points() {
  Space space;
  for (int axis = 0; axis < 12; ++axis) space.add_range(axis_name(axis), 0, 9);
  return space;
}

TEST(Values, KeepTheirTypesAndRefuseLossyReads) {
  const Parameters parameters{
      {"n", 3}, {"ratio", 0.5}, {"fast", true}, {"way", "tiled"}, {"big", 1LL << 40}};
  EXPECT_EQ(parameters.text(), "n=3,ratio=0.5,fast=true,way=tiled,big=1099511627776");
  EXPECT_EQ(parameters.get<double>("n"), 3.0);
  EXPECT_EQ(parameters.get<std::string>("way"), "tiled");
  EXPECT_TRUE(parameters.get<bool>("fast"));
  for (const char* name : {"ratio", "way", "big"}) {
    EXPECT_THAT(thrown<ArgumentError>([&] { return parameters.get(name); }),
                says(name, "wrong type"));
  }
  EXPECT_THAT(thrown<ArgumentError>([&] { return parameters.get("m"); }),
              says("\"m\" is not among n=3"));
  EXPECT_TRUE(Value{2} == Value{2.0});
  EXPECT_FALSE(Value{2} == Value{"2"});
  EXPECT_TRUE((Parameters{{"a", 1}, {"b", 2}} == Parameters{{"b", 2}, {"a", 1}}));
}

TEST(Spaces, AParameterExistsOnlyUnderItsFormulation) {
  Space space;
  space.add("way", {"flat", "tiled"})
      .add("tile", std::vector{8, 16, 32}, {"way", {"tiled"}})
      .add("pad", {false, true}, {"tile", {32}})
      .require("no 16", {"tile"}, [](int tile) { return tile != 16; });
  EXPECT_THAT(texts_of(space.list(9)),
              ElementsAre("way=flat", "way=tiled,tile=32,pad=false", "way=tiled,tile=32,pad=true",
                          "way=tiled,tile=8"));
  EXPECT_FALSE(space.contains({{"way", "flat"}, {"tile", 8}}));
  EXPECT_FALSE(space.contains({{"way", "tiled"}}));
}

/// A random space, and its configurations found by brute force.
std::pair<Space, std::vector<Parameters>> random_space(Dice& dice) {
  Space space;
  std::vector<Parameters> all{{}};
  const int axes = dice.between(1, 5);
  for (int axis = 0; axis < axes; ++axis) {
    const int last = dice.between(0, 3);
    const std::string parent =
        axis > 0 && dice.one_in(3) ? axis_name(dice.between(0, axis - 1)) : "";
    space.add_range(axis_name(axis), 0, last, 1, parent.empty() ? OnlyIf{} : OnlyIf{parent, {0}});
    for (Parameters parameters : std::exchange(all, {})) {
      const bool exists =
          parent.empty() || (parameters.find(parent) != nullptr && parameters.get(parent) == 0);
      for (int value = 0; value <= (exists ? last : 0); ++value) {
        if (exists) parameters.set(axis_name(axis), value);
        all.push_back(parameters);
      }
    }
  }
  for (int rules = dice.between(0, 3); rules > 0; --rules) {
    const std::string a = axis_name(dice.between(0, axes - 1));
    const std::string b = axis_name(dice.between(0, axes - 1));
    const auto rule = [banned = dice.between(0, 2)](int x, int y) {
      return (x + 2 * y) % 3 != banned;
    };
    space.require("rule", {a, b}, rule);
    std::erase_if(all, [&](const Parameters& p) {
      return p.find(a) != nullptr && p.find(b) != nullptr && !rule(p.get(a), p.get(b));
    });
  }
  return {space, all};
}

TEST(Spaces, CountListAndSampleAgreeWithBruteForce) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed};
    const auto made = random_space(dice);
    const Space& space = made.first;
    ASSERT_EQ(space.count(), made.second.size());
    if (made.second.empty()) {
      ASSERT_THAT(thrown<ArgumentError>([&] { return space.list(1); }), says("is empty"));
      continue;
    }
    ASSERT_EQ(texts_of(space.list(2000)), texts_of(made.second));
    ASSERT_EQ(texts_of(space.sample(2000, seed)), texts_of(made.second));
  }
}

TEST(Spaces, SamplingIsUniformAndRepeatable) {
  Space space;
  space.add_range("x", 1, 3).add_range("y", 1, 3).require("x <= y", {"x", "y"},
                                                          [](int x, int y) { return x <= y; });
  std::map<std::string, int> draws;
  for (unsigned seed = 0; seed < 1200; ++seed) ++draws[space.sample(1, seed).at(0).text()];
  EXPECT_EQ(draws.size(), 6U);
  for (const auto& [text, count] : draws) EXPECT_NEAR(count, 200, 45) << text;
  EXPECT_TRUE(space.sample(4, 7) == space.sample(4, 7));
}

TEST(Spaces, ConstraintsPruneAsSoonAsTheirParametersHaveValues) {
  Space space = trillion_points();
  int tests = 0;
  // Declared last to first, and with one solution.
  for (int axis = 11; axis > 0; --axis) {
    space.require("equal", {axis_name(axis), axis_name(axis - 1)},
                  [&](int a, int b) { return ++tests, a == b; });
  }
  space.require("seven", {"p11"}, [](int last) { return last == 7; });
  EXPECT_EQ(space.count(), 1U);
  EXPECT_EQ(tests, 110);
}

TEST(Spaces, TheDefaultIsFoundWithoutASurvey) {
  Space space = trillion_points();
  int tests = 0;
  space.require("ordered", {"p3", "p7"}, [&](int a, int b) { return ++tests, a < b; });
  EXPECT_EQ(space.list(1).at(0).get("p7"), 1);
  EXPECT_EQ(tests, 2);
}

TEST(Spaces, AHugeOneIsSampledWithoutBeingListed) {
  EXPECT_EQ(trillion_points().count(), 1'000'000'000'000U);
  Space space;
  space.add_range("x", 1, 1'000'000).add_range("y", 1, 1'000'000);
  space.require("rare", {"x", "y"},
                [](long x, long y) { return x > 900'000 && (x + y) % 50 == 0; });
  const std::vector<Parameters> drawn = space.sample(50, 1);
  EXPECT_EQ(drawn.size(), 50U);
  for (const Parameters& parameters : drawn)
    EXPECT_TRUE(space.contains(parameters)) << parameters.text();
}

TEST(Spaces, AnEmptyOneNamesTheConstraintThatEmptiedIt) {
  Space space = trillion_points();
  space.require("small", {"p10"}, [](int a) { return a < 3; })
      .require("large sum", {"p10", "p11"}, [](int a, int b) { return a + b > 12; })
      .require("harmless", {"p0"}, [](int a) { return a > 0; });
  EXPECT_EQ(space.count(), 0U);
  EXPECT_THAT(thrown<ArgumentError>([&] { return space.sample(1, 0); }),
              says("is empty", "\"large sum\""));
}

TEST(Spaces, OneThatIsTooLargeToProveEmptyEndsWithAMessage) {
  Space space;
  space.add_range("x", 1, 1'000'000).add_range("y", 1, 1'000'000);
  space.require("never", {"x", "y"}, [](double x, double y) { return x + y < 0; });
  EXPECT_THAT(thrown<ArgumentError>([&] { return space.list(1); }),
              says("seems empty", "\"never\""));
}

TEST(Spaces, MistakesAreNamed) {
  const auto fault = [](const std::function<void(Space&)>& build) {
    return thrown<ArgumentError>([&] {
      Space space;
      build(space.add("block", {32, 64}));
      return space.list(1);
    });
  };
  EXPECT_THAT(fault([](Space& s) { s.add("block", {1}); }), says("added twice"));
  EXPECT_THAT(fault([](Space& s) { s.add("x", {}); }), says("\"x\" needs from 1"));
  EXPECT_THAT(fault([](Space& s) { s.add("x", {1, 1.0}); }), says("twice"));
  EXPECT_THAT(fault([](Space& s) { s.add("x", {std::nan("")}); }), says("not finite"));
  EXPECT_THAT(fault([](Space& s) { s.add("a=b", {1}); }), says("needs a name"));
  EXPECT_THAT(fault([](Space& s) { s.add_range("x", 0, 1LL << 40); }), says("at most"));
  EXPECT_THAT(fault([](Space& s) { s.add("x", {1}, {"block", {33}}); }), says("32, 64"));
  EXPECT_THAT(fault([](Space& s) { s.require("r", {"blok"}, [](int) { return true; }); }),
              says("nearest is \"block\""));
  EXPECT_THAT(fault([](Space& s) { s.require("r", {"block"}, [](int, int) { return true; }); }),
              says("takes 2"));
  EXPECT_THAT(
      fault([](Space& s) { s.require("r", {"block"}, [](const std::string&) { return true; }); }),
      says("\"r\"", "does not fit"));
}

}  // namespace
}  // namespace launchfit::test
