#include <launchfit/service.hpp>
#include "kernels/smm/smm.hpp"
#include "tests/campaign/with_campaign.hpp"

namespace launchfit::test {
namespace {

class GpuCampaign : public WithCampaign {
 protected:
  void SetUp() override { use_real_gpu(); }
};

TEST_F(GpuCampaign, TunesSmmForSizes5And8AndAProgramIsServedTheProfile) {
  plan("family: smm\nsizes: [5, 8]\nbudget: 48");
  EXPECT_THAT(run_here(), ::testing::SizeIs(8));
  const json results = step("collect")["results"];
  ASSERT_THAT(results, ::testing::SizeIs(8));

  Options options;
  options.kernel_size_input = {folder / "profiles"};
  options.output_file = folder / "unused.json";
  options.strict = true;
  const Service service{options};
  const KernelLibrary library{service};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const SmmShape shape{i / 4 == 0 ? 5 : 8, i / 2 % 2 == 0 ? 5 : 8, i % 2 == 0 ? 5 : 8};
    const detail::SmmSample sample{shape};
    const KernelChoice& choice = smm(library, shape, sample.on_gpu, sample.memory.stream());
    EXPECT_EQ(choice.origin, Origin::Tuned);
    EXPECT_EQ(choice.parameters.get("grouping"), results[i]["parameters"]["grouping"]);
    EXPECT_THAT(sample.memory.download(sample.on_gpu.c, sample.c.size()),
                ::testing::Pointwise(::testing::DoubleNear(1e-10), sample.expected()));
  }
}

TEST_F(GpuCampaign, TheOtherFamiliesSplitResumeAndAreThenSkipped) {
  for (const std::string subject :
       {"family: helmholtz\nsizes: {lx: 6, elements: 512}\ncandidates_per_task: 1000\n",
        "family: helmholtz_fp32\nsizes: {lx: 13, elements: 50}\n",
        "family: transpose\nsizes: 300x200\n"}) {
    plan(subject + "budget: 3");
    run_here();
    plan(subject + "budget: 4");
    run_here();
    EXPECT_THAT(each(step("status")["tasks"], "resumed"), ::testing::Each("3"));
    EXPECT_GT(step("collect")["results"][0]["rate"], 0);
    EXPECT_THAT(each(step("plan")["tasks"], "skipped"), ::testing::Each("true"));
  }
}

}  // namespace
}  // namespace launchfit::test
