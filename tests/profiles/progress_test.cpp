// The file that holds unfinished searches.

#include <thread>

#include "profiles/src/progress_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/samples.hpp"

namespace launchfit::test {
namespace {

using detail::ProgressTable;
using detail::SearchKey;
using detail::SearchProgress;

class ProgressFile : public ::testing::Test {
 protected:
  static SearchProgress one_run(float time_us, std::size_t times = 1) {
    return {"build", false, {{{linear(1, 32)}, {times, {0, time_us}}}}};
  }
  void add(const SearchKey& search, SearchProgress progress) const {
    detail::update_progress(profile, {{search, false, std::move(progress)}});
  }
  [[nodiscard]] ProgressTable read() const { return detail::read_progress(file); }

  Folder folder;
  const fs::path profile = folder / "sizes.json";
  const fs::path file = detail::progress_file_of(profile);
  const fs::path fixture = data_file("progress_v1.json.progress");
  const SearchKey key{"GPU", 132, "Tool \"1\"\n", 0, 0, 24};
};

TEST_F(ProgressFile, Format1IsReadWholeAndSurvivesARewrite) {
  const ProgressTable table = detail::read_progress(fixture);
  ASSERT_EQ(table.size(), 2U);
  EXPECT_EQ(table.at({h100_name, 132, "Tool", 0, 0, 24}).runs.size(), 2U);
  const SearchProgress expected{
      "tiles() regs=32 shared=0 local=0 threads=1024 dimensions=2",
      true,
      {{{{264, 1, 1, 32, 32, 1}, {66, 1, 1, 16, 8, 1}}, {{0, 6.25F}, {1, 5.5F}}}}};
  EXPECT_TRUE(table.at({h100_name, 132, "Tool", 1, 80, 91, 20}) == expected);
  for (const auto& [search, progress] : table) add(search, progress);
  EXPECT_TRUE(read() == table);
}

TEST_F(ProgressFile, WritersAtOnceLoseNoRun) {
  std::vector<std::jthread> writers(8);
  for (std::jthread& writer : writers) writer = std::jthread{[this] { add(key, one_run(5)); }};
  writers.clear();
  EXPECT_EQ(read().at(key).runs.size(), 8U);
}

TEST_F(ProgressFile, KeepsOnlyTheNewestRunsOfOneBuildAndGoesWhenItIsEmpty) {
  for (int run = 1; run <= 5; ++run) add(key, one_run(static_cast<float>(run), 600));
  ASSERT_EQ(read().at(key).runs.size(), 3U);
  EXPECT_EQ(read().at(key).runs[0].times[0].time_us, 3);

  SearchProgress rebuilt = one_run(9);
  rebuilt.build = "another";
  add(key, rebuilt);
  EXPECT_TRUE(read().at(key) == rebuilt);
  detail::update_progress(profile, {{key, true}});
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(ProgressFile, OneThatCannotBeReadIsNamedAndLeftAsItIs) {
  for (const auto& [from, to, cause] :
       {std::tuple{"\"format_version\":1", "\"format_version\":2", "format version 2"},
        {"[1,13]", "[2,13]", "runs[0]"},
        {"[1,24]", "[1,0]", "runs[1]"},
        {"[1,24]", "[1,1e300]", "times_us"},
        {"[528,1,1,512,1,1]", "[528]", "six whole numbers"},
        {"\"index\":0,", "", "index"}}) {
    std::string text = contents(fixture);
    text.replace(text.find(from), std::string_view{from}.size(), to);
    folder.write(file.filename(), text);
    EXPECT_THAT(thrown<InputError>([this] { add(key, one_run(5)); }),
                says("sizes.json.progress: entry 1", cause));
    EXPECT_EQ(contents(file), text);
  }
}

TEST_F(ProgressFile, DamageIsRefusedOrGivesSoundSamples) {
  int accepted = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice{seed};
    folder.write(file.filename(), damaged(contents(fixture), dice));
    try {
      for (const auto& [search, progress] : read()) {
        for (const detail::SampleRun& run : progress.runs) {
          for (const auto& [size, time_us] : run.times)
            ASSERT_TRUE(size < run.sizes.size() && std::isfinite(std::log(time_us))) << seed;
        }
      }
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), says("sizes.json.progress"));
    }
  }
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace launchfit::test
