// Which band of which profile a look-up gets.

#include "service/src/plan.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

class Serving : public WithService {
 protected:
  /// The answer that a new run at this usage gets for `light`.
  Launch at_usage(int percent) {
    options.usage = percent;
    restart();
    add(light);
    return lookup();
  }

  static detail::Entry on_132_sms(const std::vector<std::vector<detail::Band>>& kernels) {
    detail::Entry result = entry(kernels);
    result.device = detail::described_h100().key();
    return result;
  }

  const LaunchConfiguration occupancy = linear(264, 1024);
};

TEST_F(Serving, BandEndsAreInclusiveAndGapsGetTheOccupancySize) {
  input({entry({{band(0, 49, 10, 64), band(60, 100, 20, 128)}})});
  EXPECT_EQ(at_usage(0), linear(10, 64));
  EXPECT_EQ(at_usage(49).origin, Origin::File);
  EXPECT_EQ(at_usage(50), occupancy);
  EXPECT_EQ(at_usage(59).origin, Origin::Occupancy);
  EXPECT_EQ(at_usage(60), linear(20, 128));
  EXPECT_EQ(at_usage(100), linear(20, 128));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Serving, LaterFilesWinButPinsWinOverAll) {
  input({entry({{band(0, 9, 1, 32, Origin::Pinned), band(10, 100, 2, 32, Origin::Tuned)}})},
        "a.json");
  input({entry({{band(0, 49, 3, 32)}})}, "b.json");
  input({entry({{band(0, 100, 264, 1024, Origin::Occupancy)}})}, "dump.json");
  EXPECT_EQ(at_usage(0), linear(1, 32));
  EXPECT_EQ(at_usage(10), linear(3, 32));
  EXPECT_EQ(at_usage(50), linear(2, 32));
}

TEST_F(Serving, AFolderIsReadInOrderOfName) {
  input({entry({{band(0, 100, 2, 32)}})}, "team/b.JSON");
  input({entry({{band(0, 100, 1, 32)}})}, "team/a.json");
  folder.write("team/notes.txt", "not a profile");
  folder.write("team/._a.json", "left by a Mac");
  options.kernel_size_input = {folder / "team"};
  EXPECT_EQ(at_usage(0), linear(2, 32));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Serving, ADeviceNameMatchesWhateverItsCaseAndSpacing) {
  input({entry({{band(0, 100, 2, 32)}}, "Tool", " nvidia  h100 80gb hbm3")});
  EXPECT_EQ(at_usage(0), linear(2, 32));
}

TEST_F(Serving, AnIllegalBandIsRefusedWithFileEntryAndReason) {
  input({entry({{band(0, 100, 10, 1024)},
                {band(0, 100, 529, 256)},
                {band(0, 100, 10, 100)},
                {{0, 100, {10, 2, 1, 32, 1, 1}}}})});
  for (int index = 0; index < 4; ++index) {
    add(bounded, index, IKernelSizeOptimizer::CooperativeLaunch);
    EXPECT_EQ(lookup(index), linear(528, 256));
  }
  const std::string place = R"x(input.json: entry 1 ("Tool" on "NVIDIA H100 80GB HBM3"), kernels)x";
  EXPECT_THAT(log, ElementsAre(says(place + "[0][0]", "limit of 256"),
                               says(place + "[1][0]", "528 that can be resident"),
                               says(place + "[2][0]", "multiple of 32"),
                               says(place + "[3][0]", "registered as 1-D")));
}

TEST_F(Serving, ABandIsCheckedForEachAmountOfDynamicMemory) {
  input({entry({{band(0, 100, 528, 128)}})});
  add(bounded, 0, IKernelSizeOptimizer::CooperativeLaunch);
  EXPECT_EQ(lookup(0, 50'000), linear(528, 128));
  EXPECT_EQ(lookup(0, 100'000), linear(264, 256));
  EXPECT_EQ(lookup(0, 200'000), linear(132, 256));
  EXPECT_THAT(log, ElementsAre(says("input.json", "100000 bytes of dynamic memory")));
}

TEST_F(Serving, ABadFileWarnsAndNeverHalfLoads) {
  input({entry({{band(0, 100, 1, 32)}})}, "good.json");
  const fs::path bad =
      input({entry({{band(0, 100, 2, 32)}}), entry({{band(0, 100, 777, 32)}}, "Z")});
  folder.write(bad, replaced(contents(bad), "777", "7.5"));
  options.kernel_size_input.push_back(folder / "absent.json");
  EXPECT_EQ(at_usage(0), linear(1, 32));
  EXPECT_THAT(log, ElementsAre(says("input.json: entry 2", "7.5"), says("absent.json", "No such")));
}

TEST_F(Serving, StrictTurnsThoseWarningsIntoErrors) {
  options.strict = true;
  input({entry({{band(0, 100, 10, 1024)}})});
  add(bounded);
  EXPECT_THAT(thrown<InputError>([&] { service().initialize_CUDA(); }), says("limit of 256"));
  EXPECT_THROW(lookup(), InputError);
  folder.write("input.json", "{");
  restart();
  EXPECT_THAT(thrown<InputError>([&] { service().initialize(); }), says("input.json:1"));
}

TEST_F(Serving, AChangedKernelAloneIsFlaggedStaleOnce) {
  input({entry({{tuned(1, 32, 5, detail::fingerprint_of(light))},
                {tuned(2, 32, 5, detail::fingerprint_of(bounded))}})});
  bounded.registers = 72;
  add(light, 0);
  add(bounded, 1);
  EXPECT_EQ(lookup(0), linear(1, 32));
  EXPECT_EQ(lookup(1), linear(2, 32));
  EXPECT_EQ(lookup(1, 4096), linear(2, 32));
  service().finalize();
  EXPECT_THAT(log, ElementsAre(says("kernels[1][0]: stale", "regs=64", "regs=72")));
}

TEST_F(Serving, BandsFollowReorderedKernelsAndNoOthers) {
  detail::Entry before = entry({{tuned(1, 32, 5)}, {tuned(2, 64, 5)}, {tuned(3, 96, 5)}});
  before.kernels[0].symbol = light.symbol;
  before.kernels[1].symbol = bounded.symbol;
  before.kernels[2].symbol = "gone()";
  input({before});
  const DescribedKernel newcomer{.symbol = "newcomer()", .registers = 16};
  add(bounded, 0);
  add(light, 1);
  add(newcomer, 2);
  EXPECT_EQ(lookup(0), linear(2, 64));
  EXPECT_EQ(lookup(1), linear(1, 32));
  EXPECT_THAT(log, IsEmpty());
  EXPECT_EQ(lookup(2), occupancy);
  EXPECT_THAT(log, ElementsAre(says("not served", "gone()", "newcomer()")));
}

TEST_F(Serving, AnUncoveredGpuOrASliceGetsOneNotice) {
  input({on_132_sms({{tuned(1, 32, 5)}}), entry({}, "Tool", "Tesla T4")});
  for (const std::string& name :
       {std::string{h100_name} + " MIG 3g.40gb", std::string{h100_name}}) {
    devices = {slice(name, 60)};
    EXPECT_EQ(at_usage(0), linear(120, 1024));
    add(bounded, 1);
    EXPECT_EQ(lookup(1).origin, Origin::Occupancy);
    EXPECT_THAT(log,
                ElementsAre(says("(60 SMs)", "HBM3\" (132 SMs), \"Tesla T4\"", "DeviceAliases")));
  }
}

TEST_F(Serving, AnAliasIsScaledCheckedAndLabelled) {
  input({on_132_sms({{tuned(528, 128, 5)}, {tuned(132, 512, 5)}, {tuned(132, 64, 5)}}),
         entry({{}, {}, {band(0, 100, 3, 32)}}, "Tool", "Small")});
  devices = {slice("Small", 16)};
  options.device_aliases = {{"small", h100_name}};
  for (int index = 0; index < 3; ++index) add(bounded, index);
  EXPECT_EQ(lookup(0), linear(64, 128));
  EXPECT_EQ(lookup(0).origin, Origin::Borrowed);
  EXPECT_EQ(lookup(1).origin, Origin::Occupancy);
  EXPECT_EQ(lookup(2), linear(3, 32));
  EXPECT_THAT(log, ElementsAre(says("kernels[1][0]: not borrowed", "limit of 256")));
}

TEST_F(Serving, FrozenRanksAgreeAndWriteNothing) {
  input({entry({{band(0, 49, 10, 64), band(50, 100, 20, 64)}})});
  options.frozen = true;
  options.learn = true;
  add(light, 0);
  add(bounded, 1);
  const std::string digest = service().digest();
  for (int rank = 0; rank < 8; ++rank) {
    const auto run_rank = [&] {
      restart();
      for (const int index : {rank % 2, 1 - rank % 2}) add(index == 0 ? light : bounded, index);
      for (int i = 0; i <= 10 * rank; ++i) EXPECT_EQ(lookup(0, 100 * i), linear(10, 64));
      EXPECT_EQ(service().digest(), digest);
      EXPECT_TRUE(service().finalize());
    };
    EXPECT_EQ(in_child(run_rank), 0);
  }
  EXPECT_THAT(folder.names(), ElementsAre("input.json"));

  input({entry({{band(0, 0, 11, 64)}})}, "other.json");
  restart();
  add(light, 0);
  add(bounded, 1);
  EXPECT_NE(service().digest(), digest);
}

TEST_F(Serving, FrozenReportsItsDigestAndMisses) {
  options.frozen = true;
  options.log_level = LogLevel::Info;
  add(light);
  service().initialize_CUDA();
  lookup();
  EXPECT_THAT(log, ElementsAre(says("opened GPU 0"), says(service().digest()), says("no band")));
}

}  // namespace
}  // namespace launchfit::test
