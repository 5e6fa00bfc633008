#include <bit>

#include "survey/result.hpp"
#include "tests/support/matchers.hpp"
#include "tests/survey/simulated_replayer.hpp"

namespace launchfit::test {
namespace {

using detail::SizeVerdict;
using Thread = SimulatedReplayer::Thread;
using Captures = std::vector<SimulatedReplayer::Capture>;
using ::testing::ElementsAre;
using ::testing::SizeIs;

void per_item(Thread& thread) {
  if (thread.index() < thread.items) thread.memory.at(thread.index()) += 2;
}

void strided(Thread& thread) {
  for (std::size_t i = thread.index(); i < thread.items;
       i += thread.blocks * thread.lanes, ++thread.steps)
    thread.memory.at(i) += 2;
}

void per_row(Thread& thread) {
  constexpr std::size_t width = 600;
  for (std::size_t x = thread.lane; thread.block < thread.items && x < width;
       x += thread.lanes, ++thread.steps)
    thread.memory.at(thread.block * width + x) += 2;
}

void with_block_marks(Thread& thread) {
  strided(thread);
  if (thread.lane == 0) thread.memory.at(thread.items + thread.block) = 7;
}

void whole_blocks_only(Thread& thread) {
  if ((thread.block + 1) * thread.lanes <= thread.items) per_item(thread);
}

struct Surveyed {
  Surveyed(SimulatedReplayer::Kernel kernel, Captures captures)
      : replayer(std::move(kernel), std::move(captures)) {}

  [[nodiscard]] std::set<int> blocks() const {
    std::set<int> threads;
    for (const Extent& block : finding.blocks) threads.insert(block.x);
    return threads;
  }

  SimulatedReplayer replayer;
  detail::Experiments experiments{replayer};
  detail::SizeFinding finding = detail::find_verdict(experiments);
};

detail::LimitsCheck checked_limits(SimulatedReplayer::Kernel kernel, Captures captures,
                                   const KernelLimits& limits) {
  SimulatedReplayer replayer{std::move(kernel), std::move(captures)};
  detail::Experiments experiments{replayer};
  return detail::check_declared_limits(experiments, {"k()", "K[0]", limits});
}

TEST(Verdicts, AGuardedKernelTakesEveryBlock) {
  Surveyed surveyed{per_item, {{313, 32, 10'001}}};
  EXPECT_EQ(surveyed.finding.verdict, SizeVerdict::ThreadPerItem);
  EXPECT_THAT(surveyed.blocks(), SizeIs(32));
  const detail::BestSize best = detail::find_best_size(surveyed.experiments, surveyed.finding);
  EXPECT_DOUBLE_EQ(best.gain, 10.0 / 3);
  EXPECT_GE(best.rule.block.value_or(Extent{}).x, 128);
}

TEST(Verdicts, ALoopNeedsASignThatFewBlocksDoTheWork) {
  Surveyed full{strided, {{4, 256, 10'001}}};
  EXPECT_EQ(full.finding.verdict, SizeVerdict::GridStride);
  EXPECT_GT(detail::find_best_size(full.experiments, full.finding).gain, 2);
  EXPECT_EQ(Surveyed(per_item, {{40, 256, 3}}).finding.verdict, SizeVerdict::Unknown);
  EXPECT_EQ(Surveyed(per_item, {{40, 256, 0}}).finding.reason,
            "no captured launch changed any memory");
  EXPECT_EQ(Surveyed(per_item, {{40, 256, 3}, {40, 256, 10'001}}).finding.verdict,
            SizeVerdict::ThreadPerItem);
}

TEST(Verdicts, ALoopIsFoundThoughItsOwnGridIsAsSlowAsFewBlocks) {
  // 16 blocks take 64 steps, and so do the own grid's 32 waves.
  EXPECT_EQ(Surveyed(strided, {{1000, 8, 8000}}).finding.verdict, SizeVerdict::GridStride);
  EXPECT_EQ(Surveyed(per_item, {{1000, 8, 100}}).finding.verdict, SizeVerdict::Unknown);
}

TEST(Verdicts, AStrideThatIsCompiledInKeepsItsBlock) {
  const Surveyed surveyed{[](Thread& thread) {
                            thread.lanes = 256;
                            strided(thread);
                          },
                          {{16, 256, 10'001}}};
  EXPECT_EQ(surveyed.finding.verdict, SizeVerdict::GridStride);
  EXPECT_THAT(surveyed.blocks(), ElementsAre(256));
  EXPECT_EQ(surveyed.finding.limits.value_or(KernelLimits{}).max_block, 256);
}

TEST(Verdicts, AGridThatMustDivideTheWorkIsNotFree) {
  const Surveyed surveyed{[](Thread& thread) {
                            const std::size_t share = thread.items / thread.blocks;
                            for (std::size_t i = thread.lane; i < share;
                                 i += thread.lanes, ++thread.steps)
                              thread.memory.at(thread.block * share + i) += 2;
                          },
                          {{16, 256, 8192}}};
  EXPECT_EQ(surveyed.finding.verdict, SizeVerdict::Unknown);
}

TEST(Verdicts, SpareThreadsThatCopyZerosOntoZerosShow) {
  const Surveyed surveyed{[](Thread& thread) {
                            thread.memory.at(6000 + thread.index()) =
                                thread.memory.at(thread.index());
                          },
                          {{15, 256, 0}}};
  EXPECT_EQ(surveyed.finding.verdict, SizeVerdict::Fixed);
  EXPECT_EQ(surveyed.finding.reason, "spare threads change its results");
}

TEST(Verdicts, ABlockThatWasNeverPartlyFilledIsNotCalledSafe) {
  const Surveyed surveyed{whole_blocks_only, {{32, 256, 8192}}};
  EXPECT_THAT(surveyed.blocks(), ElementsAre(32, 64, 128, 256));
  const KernelLimits limits = surveyed.finding.limits.value_or(KernelLimits{});
  EXPECT_EQ(limits.max_block, 256);
  EXPECT_EQ(limits.power_of_two_blocks, true);
}

TEST(Verdicts, ASumShowsLostWorkInOneWord) {
  const Surveyed surveyed{
      [](Thread& thread) {
        if (thread.index() < thread.items && thread.lane < std::bit_floor(thread.lanes))
          ++thread.memory.at(0);
      },
      {{39, 256, 9901}}};
  EXPECT_EQ(surveyed.finding.verdict, SizeVerdict::ThreadPerItem);
  EXPECT_THAT(surveyed.blocks(), ElementsAre(32, 64, 128, 256, 512, 1024));
}

TEST(Verdicts, ARoundedSumCannotVouchForPartlyFilledBlocks) {
  const Surveyed surveyed{[](Thread& thread) {
                            auto& total = thread.memory.at(0);
                            // Other blocks lose too little to tell from rounding.
                            const float term =
                                thread.index() == 0 && thread.lanes != 256 ? 0.99F : 1;
                            if (thread.index() < thread.items)
                              total = std::bit_cast<unsigned>(std::bit_cast<float>(total) + term);
                          },
                          {{39, 256, 9901}}};
  EXPECT_TRUE(surveyed.experiments.needed_rounding());
  EXPECT_THAT(surveyed.blocks(), ElementsAre(32, 64, 128, 256));
}

TEST(Verdicts, OneRowSaysNothingOfBlocksForRows) {
  EXPECT_EQ(Surveyed(per_row, {{1, 256, 1}}).finding.reason, "every captured launch had one block");
  const Surveyed both{per_row, {{1, 256, 1}, {16, 256, 16}}};
  EXPECT_EQ(both.finding.verdict, SizeVerdict::BlockPerItem);
  EXPECT_THAT(both.blocks(), SizeIs(32));
}

TEST(Verdicts, ShortRowsDoNotProveSmallerBlocks) {
  const Surveyed surveyed{[](Thread& thread) {
                            if (thread.lane < 20)
                              thread.memory.at(thread.block * 20 + thread.lane) += 2;
                          },
                          {{100, 128, 0}}};
  EXPECT_EQ(surveyed.finding.verdict, SizeVerdict::BlockPerItem);
  EXPECT_EQ(*surveyed.blocks().begin(), 128);
}

TEST(Verdicts, MemoryForEachBlockTiesTheGrid) {
  EXPECT_NE(Surveyed(with_block_marks, {{16, 256, 10'001}}).finding.verdict,
            SizeVerdict::GridStride);
}

TEST(DeclaredLimits, TheRemedyRulesOutTheSizesThatChangeResults) {
  const KernelLimits per_thread{.coverage = Coverage::ThreadPerItem};
  const detail::LimitsCheck whole =
      checked_limits(whole_blocks_only, {{32, 256, 8192}}, per_thread);
  EXPECT_THAT(whole.fault, says("at <<<29, 288>>> in place of <<<32, 256>>>"));
  EXPECT_EQ(whole.remedy, "K[0]: {power_of_two_blocks: true}");
  EXPECT_EQ(checked_limits(whole_blocks_only, {{32, 256, 8192}},
                           {.coverage = Coverage::ThreadPerItem, .power_of_two_blocks = true})
                .fault,
            "");
  EXPECT_EQ(checked_limits(per_item, {{40, 256, 10'001}}, per_thread).fault, "");
  EXPECT_EQ(checked_limits(strided, {{16, 256, 10'001}}, {}).fault, "");
  EXPECT_THAT(checked_limits(per_item, {{40, 256, 10'001}}, {}).remedy, says("learn: false"));
}

TEST(DeclaredLimits, MemoryForEachBlockIsAFaultOnlyWhereItOverflows) {
  const detail::LimitsCheck roomy = checked_limits(with_block_marks, {{16, 256, 10'001}}, {});
  EXPECT_EQ(roomy.fault, "");
  EXPECT_TRUE(roomy.has_memory_per_block);
  EXPECT_EQ(checked_limits(with_block_marks, {{16, 256, 11'900}}, {}).remedy,
            "K[0]: {max_grid: 16}");
}

TEST(DeclaredLimits, LostRowsAreNotTakenForMemoryPerBlock) {
  const auto one_word_per_row = [](Thread& thread) {
    if (thread.lane == 0 && thread.block < thread.items) thread.memory.at(thread.block) += 2;
  };
  EXPECT_THAT(checked_limits(one_word_per_row, {{16, 256, 16}}, {}).remedy, says("learn: false"));
}

TEST(Registrations, HoldTheLimitsAndTheBestSizes) {
  detail::SurveyedKernel kernel{
      .name = "void ns::(anonymous namespace)::scale<float>(float*, int)",
      .finding = {.verdict = SizeVerdict::ThreadPerItem,
                  .limits = KernelLimits{.max_block = 512, .coverage = Coverage::ThreadPerItem}},
      .best = Launch{{40, 1, 1, 256, 1, 1}, 64},
      .gain = 1.2};
  EXPECT_THAT(detail::registration_of(kernel),
              says("ThreadPerItem;\nlimits.max_block = 512;\n",
                   ", 0, ns::scale<float>, limits, {/*grid*/ 0, 0, 0, /*block*/ 256, 1, 1});",
                   "lookup(x, launchfit::SharedBytes{64})"));
  kernel.gain = 1.04;
  EXPECT_EQ(detail::registration_of(kernel), "");
}

}  // namespace
}  // namespace launchfit::test
