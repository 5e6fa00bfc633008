#include <future>

#include "survey/capture/allocations.hpp"
#include "survey/capture/call_gate.hpp"
#include "survey/capture/modules.hpp"
#include "survey/capture/piece_store.hpp"
#include "survey/capture/schedule.hpp"
#include "survey/replay/address_space.hpp"
#include "survey/replay/memory_tools.hpp"
#include "tests/support/files.hpp"
#include "tests/support/matchers.hpp"
#include "tuning/jit/compiler.hpp"

namespace launchfit::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

TEST(Capturing, WordsLeadToTheAllocationsThatTheyPointInto) {
  using Kind = detail::Allocation::Kind;
  detail::Allocations allocations;
  allocations.add(1000, {100});
  allocations.add(2000, {100});
  for (const std::uint64_t start : {3000U, 3100U, 3300U})
    allocations.add(start, {100, Kind::Mapping});
  const auto reached = [&](const std::vector<std::uint64_t>& words) {
    return allocations.reached_from(std::as_bytes(std::span{words}));
  };
  EXPECT_THAT(reached({0, 999, 1050, 2101, 9999}), ElementsAre(1000));
  EXPECT_THAT(reached({2100, 3150}), ElementsAre(2000, 3000, 3100));
  allocations.remove(3000, 200);
  EXPECT_THAT(reached({3150, 3350}), ElementsAre(3300));
}

TEST(Capturing, UnlikeLaunchesAreChosenAndTheirNumberIsBounded) {
  const auto captured_among = [](const std::function<int(int)>& grid_at) {
    detail::CaptureSchedule schedule;
    std::vector<int> captured;
    for (int launch = 1; launch <= 1000; ++launch) {
      const detail::CaptureSchedule::Shape shape{nullptr, {grid_at(launch), 1, 1, 256, 1, 1}};
      if (!schedule.wants(shape)) continue;
      schedule.note_capture(shape);
      captured.push_back(launch);
    }
    return captured;
  };
  EXPECT_THAT(captured_among([](int) { return 8; }), ElementsAre(1, 2, 16, 256));
  EXPECT_THAT(captured_among([](int launch) { return launch == 900 ? 500 : 8; }),
              ElementsAre(1, 2, 16, 256, 900));
  EXPECT_THAT(captured_among([](int launch) { return launch; }), ElementsAre(1, 2, 3, 7, 15, 31));
}

TEST(Capturing, TheGateGivesUpOnACallThatDoesNotReturn) {
  detail::CallGate gate;
  gate.enter();
  gate.enter();
  EXPECT_FALSE(gate.close(1ms));
  gate.leave();
  ASSERT_TRUE(gate.close(1ms));
  auto other = std::async(std::launch::async, [&] { gate.enter(); });
  EXPECT_EQ(other.wait_for(20ms), std::future_status::timeout);
  gate.open();
  other.get();
}

TEST(Capturing, ProcessesShareTheirPiecesAndTheBoundOnDisk) {
  const Folder folder;
  const detail::PieceStore one{folder.path(), 10};
  const detail::PieceStore other{folder.path(), 10};
  EXPECT_EQ(one.keep("123456"), other.keep("123456"));
  EXPECT_THROW(std::ignore = other.keep("abcdef"), detail::DiskLimitReached);
  EXPECT_EQ(contents(folder / "pieces" / other.keep("abcd")), "abcd");
  EXPECT_EQ(one.share_used(), 1);
}

TEST(Capturing, AKernelNameThatSeveralModulesHaveIsNeverGuessed) {
  detail::Modules modules;
  const std::array<int, 2> handles{};
  modules.add(1, {"first", {{"add"}}});
  modules.add(2, {"second", {{"add"}}});
  EXPECT_EQ(modules.find(handles.data(), "add"), nullptr);
  modules.set_handle(2, &handles[1]);
  EXPECT_EQ(modules.find(handles.data(), "add")->piece, "first");
  EXPECT_EQ(modules.find(&handles[1], "add")->piece, "second");
}

TEST(Capturing, ACubinGivesItsKernelsAndVariables) {
  detail::CompileJob job = detail::MemoryTools::job_for("sm_90");
  job.text += R"(__constant__ int factor; __device__ int total = 1; __device__ int table[9];
    extern "C" __global__ void k() { __shared__ int s[32]; s[threadIdx.x] = factor; __syncthreads(); table[total] = s[0]; printf("text"); })";
  const std::vector<std::uint8_t> cubin =
      detail::make_compiler(detail::CompilerKind::Nvrtc)->compile(job).cubin;
  const std::string bytes{cubin.begin(), cubin.end()};
  const detail::CubinSymbols symbols = detail::read_cubin_symbols(bytes);
  EXPECT_THAT(symbols.functions, ::testing::IsSupersetOf({"k", "launchfit_compare_words"}));
  EXPECT_THAT(symbols.variables, ::testing::UnorderedElementsAre("factor", "total", "table"));
  EXPECT_THROW(detail::read_cubin_symbols(bytes.substr(0, bytes.size() / 2)), std::out_of_range);
}

TEST(Replaying, NeighbouringAllocationsShareTheirPadding) {
  constexpr std::uint64_t base = std::uint64_t{1} << 40U;
  const detail::CapturedLaunch launch{.regions = {{"", base + 512, 10},
                                                  {"", base, 100},
                                                  {"table", 64, 8},
                                                  {"", base + (63U << 20U), 1U << 20U}}};
  const std::vector<detail::Region> spans = detail::padded_allocations(launch);
  ASSERT_EQ(spans.size(), 2U);
  EXPECT_EQ(spans[0].start, base);
  EXPECT_EQ(spans[0].bytes, 512 + (256U << 10U));
  EXPECT_THAT(detail::address_ranges_of(launch),
              ElementsAre(base, base + (32U << 20U), base + (64U << 20U)));
}

}  // namespace
}  // namespace launchfit::test
