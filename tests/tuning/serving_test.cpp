#include <thread>

#include "tests/support/atlas_reader.hpp"
#include "tests/tuning/simulated_backend.hpp"

namespace launchfit::test {
namespace {

class TunedServing : public WithSimulatedBackend {
 protected:
  TunedServing() {
    options.output_sizes = true;
    options.usage = 0;
    problem.size = 1'000'000;
    problem.geometry = [this](const Parameters& parameters) {
      const int block = parameters.get("block");
      return Geometry{{block}, KernelPointer{&light}, Extent{4 * block}, {}, {}, 8 * block};
    };
  }

  /// Whether `serve` has to tune.
  bool tunes() {
    calls = 0;
    served = serve();
    return calls > 0;
  }

  /// As a program that links only the service sees it.
  Variant found(const ProblemSize& size) {
    return service().find_variant("Tool", 0, size, problem.geometry).value_or(Variant{});
  }

  void restart_on_the_output() {
    restart();
    options.kernel_size_input = {options.output_file};
  }

  void edit(const std::string& from, const std::string& to) {
    folder.write("sizes.json", replaced(contents(options.output_file), from, to));
  }

  Variant served;
};

TEST_F(TunedServing, TheFirstUseTunesAndSavesAndLaterRunsDoNot) {
  EXPECT_FALSE(service().find_variant("Tool", 0, problem.size));
  EXPECT_TRUE(tunes());
  const detail::TunedVariant kept = saved().at(0).variants.at(0);
  EXPECT_EQ(kept.parameters.text(), "block=128");
  EXPECT_EQ(kept.size.x, 1'000'000);
  EXPECT_EQ(kept.time_us, 1000);
  EXPECT_GT(kept.gain, 1);
  EXPECT_EQ(kept.fingerprint, "6dfc2b6507c02c41");  // Stored profiles depend on it.
  EXPECT_THAT(kept.resources, says("regs=16"));
  EXPECT_THAT(read_as_atlas(contents(options.output_file)).at({h100_name, "Tool"}), IsEmpty());
  EXPECT_EQ(service().find_variant("Tool", 0, problem.size).value_or(Variant{}).launch,
            linear(1954, 128));

  for (int run = 0; run < 2; ++run, restart()) {
    EXPECT_FALSE(tunes());
    EXPECT_EQ(served.parameters.text(), "block=128");
    EXPECT_EQ(served.launch, linear(1954, 128));
    EXPECT_EQ(served.launch.shared_bytes, 1024);
    EXPECT_EQ(served.launch.origin, Origin::Tuned);
    EXPECT_THAT(log, IsEmpty());
  }
}

TEST_F(TunedServing, TheOutputFileBeatsAnInputOnlyWithAFasterWinner) {
  run();
  const detail::Profile shipped = saved();
  for (const auto& [time_us, block] : {std::pair{900, 512}, {1100, 128}}) {
    fs::remove(options.output_file);
    restart();
    options.kernel_size_input.clear();
    input(shipped);
    costs([best = time_us](const Parameters& p) { return p.get("block") == 512 ? best : 2000; });
    run();
    restart();
    EXPECT_EQ(serve().parameters.get("block"), block);
  }
}

TEST_F(TunedServing, ACheckWithNoMemoryLeavesTheProblemUntuned) {
  int output = 0;
  problem.checks = {Check::cpu(&output, 1, []() -> std::vector<int> { throw std::bad_alloc{}; })};
  EXPECT_EQ(serve().launch.origin, Origin::Trial);
  EXPECT_THAT(log, ElementsAre(says("too little memory")));
}

TEST_F(TunedServing, AnUntunedSizeBorrowsTheNearestWithAGridOfItsOwn) {
  run();
  problem.size = 1000;
  costs([](const Parameters& p) { return 1000 + p.get("block"); });
  run();
  restart_on_the_output();
  EXPECT_EQ(found(1000).launch.origin, Origin::Tuned);
  EXPECT_EQ(found(20'000).launch, linear(79, 64));
  EXPECT_EQ(found(20'000).parameters.text(), "block=64");
  EXPECT_EQ(found(50'000).launch, linear(98, 128));
  EXPECT_EQ(found(50'000).launch.origin, Origin::Borrowed);
  EXPECT_EQ(found(0).launch, linear(1, 64));
  EXPECT_THAT(log, IsEmpty());
  EXPECT_FALSE(service().find_variant("Tool", 0, 1LL << 50));
  EXPECT_THAT(log.at(0), says("tuned_variants[1]", "over CUDA's limit"));
}

TEST_F(TunedServing, ManySizesMakeFewTunings) {
  int tunings = 0;
  for (int size = 1000; size < 64'000; size += 211) {
    problem.size = size;
    tunings += tunes() ? 1 : 0;
    ASSERT_EQ(served.launch.grid_x, (size + 511) / 512);
  }
  EXPECT_EQ(tunings, 6);
  tuning.borrow_within = 1;
  problem.size = 1001;
  EXPECT_TRUE(tunes());
}

TEST_F(TunedServing, AChangedProblemOrKernelIsTunedAgainOnceEvenIfItIsSlowerNow) {
  float output = 0;
  const std::vector<std::function<void()>> changes{
      [&] { problem.version = "2"; },
      [&] {
        problem.space = Space{}.add("block", {256, 128, 32});
      },
      [&] { light.registers = 40; },
      [&] { problem.checks = {Check::values(&output, std::vector{1.0F}, {.relative = 1e-3})}; },
      [&] { problem.checks = {Check::values(&output, std::vector{1.0F}, {.relative = 1e-6})}; }};
  serve();
  for (int round = 1; const auto& change : changes) {
    SCOPED_TRACE(round);
    change();
    const int best = round % 2 == 0 ? 128 : 256;
    costs([&, best, base = 1000 * ++round](const Parameters& p) {
      return output = 1, base + 4 * std::abs(p.get("block") - best);
    });
    restart();
    EXPECT_TRUE(tunes());
    EXPECT_THAT(log, ElementsAre(says("tuned_variants[0]", "stale")));
    restart();
    EXPECT_FALSE(tunes());
    EXPECT_EQ(served.launch.block_x, best);
  }
}

TEST_F(TunedServing, ASlowerResultForTheSameProblemDisplacesNothing) {
  run();
  tuning.search = {.stop = {.trials = 1}};
  EXPECT_EQ(run().best().variant.parameters.text(), "block=256");
  EXPECT_THAT(log, ElementsAre(says("not saved", "block=128")));
  EXPECT_EQ(serve().launch.block_x, 128);
  EXPECT_EQ(saved().at(0).variants.at(0).parameters.text(), "block=128");
}

TEST_F(TunedServing, AStoredWinnerThatNowFailsOrLosesIsReplacedByASlowerOne) {
  run();
  costs([](const Parameters& p) {
    return p.get("block") == 128 ? throw std::bad_alloc{} : 2000 + p.get("block");
  });
  run();
  EXPECT_EQ(saved().at(0).variants.at(0).parameters.text(), "block=64");
  costs([](const Parameters& p) { return 5000 - p.get("block"); });
  run();
  EXPECT_EQ(saved().at(0).variants.at(0).parameters.text(), "block=512");
}

TEST_F(TunedServing, AChangedGeometryNeverGetsTheOldGrid) {
  serve();
  restart_on_the_output();
  problem.geometry = [&](const Parameters& p) {
    return Geometry{{p.get("block")}, KernelPointer{&light}};
  };
  EXPECT_EQ(found(problem.size).launch, linear(7813, 128));
  EXPECT_TRUE(tunes());
  restart();
  EXPECT_EQ(service().find_variant("Tool", 0, problem.size).value_or(Variant{}).launch,
            linear(7813, 128));
}

TEST_F(TunedServing, AnInterruptedSearchIsKeptAndFinishedNextTime) {
  tuning.search.stop.interrupted = [] { return true; };
  EXPECT_EQ(serve().launch.block_x, 256);
  EXPECT_EQ(saved().at(0).variants.at(0).cut_short, "interrupted");
  restart();
  tuning.search.stop = {};
  EXPECT_TRUE(tunes());
  tuning.search.stop.interrupted = [] { return true; };
  run();
  restart();
  EXPECT_FALSE(tunes());
  EXPECT_EQ(served.launch.block_x, 128);
}

TEST_F(TunedServing, ACrashAfterARebuildCostsOneRunOnly) {
  serve();
  restart();
  light.registers = 40;
  costs([](const Parameters& p) {
    return p.get("block") == 256 ? 2000 : throw detail::DeviceLost("illegal address");
  });
  EXPECT_THAT(thrown<DeviceError>([&] { return serve(); }), says("run again"));
  restart();
  EXPECT_FALSE(tunes());
  EXPECT_THAT(log, ElementsAre(says("cut short")));
  light.registers = 48;
  EXPECT_THAT(thrown<DeviceError>([&] { return serve(); }), says("run again"));
}

TEST_F(TunedServing, AHandWrittenPinWithNoSizeHoldsForEverySize) {
  run();
  options.kernel_size_input = {options.output_file};
  input({{.device = {h100_name},
          .tool = "Tool",
          .variants = {{.parameters = {{"block", 512}}, .origin = Origin::Pinned}}}});
  restart();
  for (const int size : {1'000'000, 5}) {
    problem.size = size;
    EXPECT_FALSE(tunes());
    EXPECT_EQ(served.launch.origin, Origin::Pinned);
    EXPECT_EQ(found(size).launch, linear((size + 2047) / 2048, 512));
  }
}

TEST_F(TunedServing, PinnedRunsKeepTheirResultsApart) {
  problem.space.add("way", {"a", "b"});
  tuning.pins = {{"way", "b"}};
  EXPECT_TRUE(tunes());
  restart_on_the_output();
  EXPECT_FALSE(tunes());
  EXPECT_FALSE(service().find_variant("Tool", 0, problem.size));
  tuning.pins = {};
  EXPECT_TRUE(tunes());
  EXPECT_EQ(saved().at(0).variants.size(), 2U);
}

TEST_F(TunedServing, StreamsFillTheirUsageBand) {
  serve();
  tuning.timing.streams = 8;
  costs([](const Parameters& p) { return 1000 + p.get("block"); });
  EXPECT_TRUE(tunes());
  EXPECT_FALSE(tunes());
  for (const auto& [usage, block] : {std::pair{0, 128}, {79, 128}, {80, 64}, {91, 64}, {92, 128}}) {
    service().set_usage(usage);
    EXPECT_EQ(found(problem.size).launch.block_x, block) << usage;
    EXPECT_EQ(serve().launch.block_x, block) << usage;
  }
}

TEST_F(TunedServing, EachGpuHasItsOwnAndStartsFromTheOthers) {
  devices.push_back(slice("Small", 16));
  problem.space = Space{}.add_range("block", 32, 1024, 1);
  tuning.search = {.history = {{{{{"block", 128}}, 1.0}}}, .stop = {.trials = 2}};
  serve();
  chosen_device = 1;
  EXPECT_FALSE(service().find_variant("Tool", 0, problem.size));
  tuning.search.history.clear();
  EXPECT_TRUE(tunes());
  EXPECT_EQ(served.launch.block_x, 128);
  EXPECT_EQ(saved().size(), 2U);
}

TEST_F(TunedServing, AnAliasBorrows) {
  serve();
  restart_on_the_output();
  devices = {slice("Sibling", 60)};
  options.device_aliases = {{"Sibling", h100_name}};
  EXPECT_EQ(found(problem.size).launch.origin, Origin::Borrowed);
  EXPECT_FALSE(tunes());
}

TEST_F(TunedServing, WhereItMayNotTuneItGivesTheNearestOrTheDefault) {
  const auto expect_default_since = [&](const char* cause) {
    restart();
    EXPECT_FALSE(tunes() || tunes());
    EXPECT_EQ(served.launch, linear(977, 256));
    EXPECT_EQ(served.launch.origin, Origin::Trial);
    EXPECT_THAT(log, ElementsAre(says("default configuration", cause)));
    EXPECT_FALSE(fs::exists(options.output_file));
  };
  for (const auto& [flag, cause] : {std::pair{&options.frozen, "Frozen"},
                                    {&backends.capturing, "capturing"},
                                    {&backends.is_full, "no room"}}) {
    *flag = true;
    expect_default_since(cause);
    *flag = false;
  }
  serve();
  backends.capturing = true;
  problem.size = 10;
  EXPECT_FALSE(tunes());
  EXPECT_EQ(served.launch, linear(1, 128));
}

TEST_F(TunedServing, AnIllegalCandidateIsNeverLaunched) {
  light.max_threads = 128;
  costs([](const Parameters& p) {
    EXPECT_LE(p.get("block"), 128);
    return 2000 - p.get("block");
  });
  const TuningResult result = run();
  EXPECT_EQ(result.trials.at(0).status, TrialStatus::Illegal);
  EXPECT_THAT(result.trials.at(0).message, says("limit of 128"));
  EXPECT_EQ(result.best().variant.launch.block_x, 128);
  tuning.pins = {{"block", 512}};
  EXPECT_THAT(thrown<ArgumentError>([&] { return serve(); }), says("block=512", "limit of 128"));
}

TEST_F(TunedServing, ARebuiltKernelIsStaleAndIsRefusedIfItNoLongerFits) {
  serve();
  restart_on_the_output();
  light.registers = 20;
  EXPECT_EQ(found(problem.size).launch.block_x, 128);
  EXPECT_THAT(log, ElementsAre(says("sizes.json", "tuned_variants[0]", "stale", "regs=20")));
  restart();
  light.max_threads = 64;
  options.strict = true;
  EXPECT_THAT(thrown<InputError>([&] { return found(problem.size); }),
              says("not served", "limit of 64"));
  EXPECT_TRUE(tunes());
  EXPECT_EQ(served.launch.block_x, 64);
}

TEST_F(TunedServing, ACooperativeGridIsServedOnlyWhereItIsKnownToFit) {
  problem.size = 1000;
  problem.geometry = [&](const Parameters& p) {
    return Geometry{
        .block = {p.get("block")}, .kernel = KernelPointer{&light}, .cooperative = true};
  };
  serve();
  EXPECT_EQ(found(132L * 2048).launch, linear(2112, 128));
  EXPECT_TRUE(found(132L * 2048 + 1).parameters.empty());
  EXPECT_FALSE(service().find_variant("Tool", 0, 1000));
}

TEST_F(TunedServing, EditedParametersAreServedAsSuchWithSizesToMatch) {
  serve();
  edit("{\"block\": 128}", "{\"block\": 512}");
  restart();
  EXPECT_FALSE(tunes());
  EXPECT_EQ(served.launch, linear(489, 512));
  EXPECT_EQ(served.launch.origin, Origin::File);
  edit("{\"block\": 512}", "{\"block\": 500}");
  restart();
  EXPECT_TRUE(tunes());
  EXPECT_THAT(log, ElementsAre(says("tuned_variants[0]", "not in the space")));
}

TEST_F(TunedServing, NothingRightThrowsAndALostDeviceSavesTheBestBeforeIt) {
  costs([](const Parameters& /*parameters*/) -> double { throw std::runtime_error("no scratch"); });
  EXPECT_THAT(thrown<TuningError>([&] { return serve(); }), says("\"Tool\"", "no scratch"));
  costs([](const Parameters& p) {
    return p.get("block") == 256 ? 1000 : throw detail::DeviceLost("illegal address");
  });
  EXPECT_THAT(thrown<DeviceError>([&] { return serve(); }),
              says("illegal address", "best before it is kept"));
  EXPECT_EQ(saved().at(0).variants.at(0).parameters.text(), "block=256");
}

TEST_F(TunedServing, ThreadsThatMeetAColdProblemTuneItOnce) {
  service();
  std::vector<int> blocks(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(blocks.size());
    for (int& block : blocks)
      threads.emplace_back([&] { found(5), block = serve().launch.block_x; });
  }
  EXPECT_EQ(blocks, std::vector(8, 128));
  const int shared_calls = std::exchange(calls, 0);
  run();
  EXPECT_EQ(shared_calls, calls);
}

TEST_F(TunedServing, ItTakesWhatAnotherWorkerHasSavedMeanwhileAndFinalizeKeepsIt) {
  serve();
  const std::string theirs = contents(options.output_file);
  fs::remove(options.output_file);
  restart();
  problem.index = 1;
  serve();
  problem.index = 0;
  folder.write("sizes.json", theirs);
  EXPECT_FALSE(tunes());
  add(light);
  EXPECT_TRUE(service().finalize());
  EXPECT_EQ(saved().at(0).variants.size(), 1U);
  EXPECT_EQ(saved().at(0).kernels.size(), 1U);
}

TEST_F(TunedServing, TheDigestCoversVariants) {
  const std::string without = service().digest();
  serve();
  restart_on_the_output();
  const std::string with = service().digest();
  edit("{\"block\": 128}", "{\"block\": 64}");
  restart();
  EXPECT_NE(with, without);
  EXPECT_NE(with, service().digest());
}

}  // namespace
}  // namespace launchfit::test
