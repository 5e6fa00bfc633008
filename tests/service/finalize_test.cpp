#include "tests/support/atlas_reader.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

class Finalize : public WithService {
 protected:
  /// A whole run that serves and saves one file. Gives what it launched.
  Launch run_on_own_output() {
    options.kernel_size_input = {options.output_file};
    restart();
    add(light);
    const Launch launch = lookup();
    EXPECT_TRUE(service().finalize());
    return launch;
  }

  void edit(const std::string& from, const std::string& to) {
    folder.write(options.output_file, replaced(contents(options.output_file), from, to));
  }
};

TEST_F(Finalize, WritesEveryKernelWithItsOriginUseAndHints) {
  input({entry({{band(0, 49, 10, 64)}})});
  service().register_kernel("Tool", &light, 128, 77, 0);
  add(bounded, 2);
  lookup(0);
  ASSERT_TRUE(service().finalize());

  const AtlasSizes expected{{{h100_name, "Tool"},
                             {{{0, 49, 10, 1, 1, 64, 1, 1}, {50, 100, 264, 1, 1, 1024, 1, 1}},
                              {},
                              {{0, 100, 528, 1, 1, 256, 1, 1}}}}};
  EXPECT_EQ(read_as_atlas(contents(options.output_file)), expected);
  const detail::Entry tool = saved().at(0);
  EXPECT_EQ(tool.device, (detail::DeviceKey{h100_name, "9.0", 132}));
  const detail::KernelRecord& first = tool.kernels[0];
  EXPECT_EQ(first.bands[0].origin, Origin::File);
  EXPECT_EQ(first.bands[1].origin, Origin::Occupancy);
  EXPECT_EQ(first.bands[1].fingerprint, "regs=16 shared=0 local=0 threads=1024");
  EXPECT_EQ(std::tuple(first.symbol, first.used, first.block_hint, first.grid_hint),
            std::tuple("light()", true, 128, 77));
  EXPECT_EQ(tool.kernels[2].used, false);
}

TEST_F(Finalize, CarriesAMeasuredBandAndItsSymbolIntoAnotherFile) {
  detail::Entry measured = entry({{tuned(10, 64, 5)}});
  measured.kernels[0].symbol = light.symbol;
  input({measured});
  add(light);
  service().initialize_CUDA();
  ASSERT_TRUE(service().finalize());
  measured.kernels[0].used = false;
  EXPECT_EQ(saved().at(0).kernels, measured.kernels);
}

TEST_F(Finalize, AnInputsPinIsCopiedOnlyWhereTheOutputHasNoMeasurement) {
  detail::Band measured = tuned(10, 64, 5);
  measured.usage_end = 49;
  options.kernel_size_input = {input({entry({{measured}})}, "sizes.json")};
  input({entry({{band(0, 100, 7, 32, Origin::Pinned)}})});
  add(light);
  EXPECT_EQ(lookup(), linear(7, 32));
  ASSERT_TRUE(service().finalize());
  EXPECT_THAT(saved().at(0).kernels.at(0).bands,
              ElementsAre(measured, band(50, 100, 7, 32, Origin::Pinned)));
}

TEST_F(Finalize, AnEditIsServedAndKept) {
  EXPECT_EQ(run_on_own_output().origin, Origin::Occupancy);
  const std::string first = contents(options.output_file);
  EXPECT_EQ(run_on_own_output().origin, Origin::Occupancy);
  EXPECT_EQ(contents(options.output_file), first);

  edit("\"block_x\": 1024", "\"block_x\": 192");
  for (int run = 0; run < 2; ++run) {
    const Launch launch = run_on_own_output();
    EXPECT_EQ(launch, linear(264, 192));
    EXPECT_EQ(launch.origin, Origin::File);
    EXPECT_THAT(log, IsEmpty());
  }
}

TEST_F(Finalize, AnEditMadeDuringTheRunIsKept) {
  folder.write(options.output_file, detail::format_profile({entry({{band(0, 100, 10, 64)}})}));
  run_on_own_output();
  edit("\"block_x\": 64", "\"block_x\": 96");
  ASSERT_TRUE(service().finalize());
  EXPECT_EQ(run_on_own_output(), linear(10, 96));
}

TEST_F(Finalize, AnOldOccupancySizeIsStaleOnceAndThenRefreshed) {
  run_on_own_output();
  light.registers = 64;
  EXPECT_EQ(run_on_own_output(), linear(264, 1024));
  EXPECT_THAT(log, ElementsAre(says("stale")));
  EXPECT_EQ(run_on_own_output(), linear(132, 1024));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Finalize, NeverReplacesAMeasuredBandOrDropsAnotherDevice) {
  const detail::Entry other = entry({{tuned(1, 32, 5)}}, "Tool", "Tesla T4");
  folder.write(options.output_file, detail::format_profile({entry({{tuned(2, 64, 5)}}), other}));
  add(light);
  EXPECT_EQ(lookup().origin, Origin::Occupancy);
  ASSERT_TRUE(service().finalize());
  EXPECT_EQ(saved().at(0).kernels.at(0).bands, std::vector{tuned(2, 64, 5)});
  EXPECT_EQ(saved().at(1), other);
}

TEST_F(Finalize, WritesNothingWhenOffOrWhenNoGpuWasOpened) {
  add(light);
  EXPECT_TRUE(service().finalize());
  options.output_sizes = false;
  restart();
  add(light);
  lookup();
  EXPECT_TRUE(service().finalize());
  EXPECT_THAT(folder.names(), IsEmpty());
}

TEST_F(Finalize, AFailureWarnsOnceAndLaunchesGoOn) {
  options.output_file = folder.write("a file", "") / "sizes.json";
  add(light);
  lookup();
  EXPECT_FALSE(service().finalize());
  EXPECT_THAT(log, ElementsAre(says("a file/sizes.json: not saved")));
  EXPECT_EQ(lookup(), linear(264, 1024));

  options.strict = true;
  restart();
  add(light);
  lookup();
  EXPECT_THROW(service().finalize(), SaveError);
}

TEST_F(Finalize, EachForkedChildSavesItsOwnResults) {
  devices.push_back(slice("Small", 16));
  service().initialize();
  add(light, 0);
  add(bounded, 1);
  for (const int worker : {0, 1, 2}) {
    const auto work = [&] {
      chosen_device = worker / 2;
      lookup(worker % 2);
      EXPECT_TRUE(service().finalize());
    };
    EXPECT_EQ(in_child(work), 0);
  }
  std::vector<std::optional<bool>> used;
  for (const detail::Entry& tool : saved()) {
    for (const detail::KernelRecord& kernel : tool.kernels) used.push_back(kernel.used);
  }
  EXPECT_THAT(used, ElementsAre(true, true, true, false));
}

TEST_F(Finalize, ARelativeOutputStaysPutWhenTheProgramChangesFolder) {
  const auto run = [&] {
    fs::current_path(folder.path());
    options.output_file = "relative.json";
    add(light);
    fs::current_path(folder.write("worker/log", "").parent_path());
    lookup();
    service().finalize();
  };
  EXPECT_EQ(in_child(run), 0);
  EXPECT_THAT(folder.names(), ElementsAre("relative.json", "worker"));
}

TEST(Symbol, IsReadableAndTheSameInEveryBuild) {
  using detail::stable_symbol;
  EXPECT_EQ(stable_symbol("_Z4fillPfif"), "fill(float*, int, float)");
  EXPECT_EQ(stable_symbol("f"), "f");
  EXPECT_EQ(stable_symbol("_ZN36_GLOBAL__N__1b2c3d4e_4_a_cu_0a1b2c3d4growEv"),
            "(anonymous namespace)::grow()");
  EXPECT_EQ(stable_symbol("__nv_static_25__1b2c3d4e_4_a_cu_0a1b2c3d__Z4growv"), "grow()");
}

}  // namespace
}  // namespace launchfit::test
