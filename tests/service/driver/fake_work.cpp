// The stand-in driver's memory, graphs and launches. "GPU memory" is the host's, and the clock is
// simulated. It compares outputs with the tuner's own code, and acts out moody.cu and stateful.cu
// in tests/data.

#include <cuda.h>
#include <elf.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/service/driver/fake_driver.hpp"
#include "tuning/check/inspection.hpp"

namespace {

namespace inspection = launchfit::inspection;
using launchfit::test::fake::argument;

enum class Mood {
  Good = 0,
  Faults = 1,
  Hangs = 2,
  Broken = 3,
  SkipsHalf = 4,
  Overruns = 5,
  SpoilsInput = 6,
  Traps = 7,
  Counts = 9,
  Adds = 10,
  SkipsDone = 11,
  Tires = 12,
  SkipsRight = 13
};

using Variable = std::array<std::uint64_t, 2>;

struct ScriptedKernel : launchfit::test::fake::Kernel {
  std::string name;
  Mood mood = Mood::Good;
  double delay_us = 1;
  Variable* variable = nullptr;
  mutable bool has_run = false;
};

struct FakeLibrary {
  std::string script;
  std::list<ScriptedKernel> kernels;
  Variable variable{};
};

using FakeGraph = std::vector<std::function<void()>>;

std::mutex library_mutex;
thread_local FakeGraph* capturing = nullptr;
thread_local double clock_us = 0;
thread_local CUresult sticky_error = CUDA_SUCCESS;

thread_local bool is_flushed = false;
thread_local int probes = 0;

/// Filling an array of twice the stand-in's L2 flushes that, and the next kernel takes longer.
constexpr std::size_t flush_bytes = 2048;
constexpr double flush_costs_us = 7;

/// `STAND_IN_THROTTLE=N` halves the clock until all but every Nth reading of it.
bool is_throttled() {
  static const char* const period = std::getenv("STAND_IN_THROTTLE");
  return period != nullptr && (probes + 1) % std::stoi(period) != 0;
}

CUresult enqueue(std::function<void()> work) {
  if (capturing == nullptr) {
    work();
  } else {
    capturing->push_back(std::move(work));
  }
  return sticky_error;
}

void act_out(const ScriptedKernel& kernel, float* output, float* input, int count, int threads) {
  const bool is_repeat = std::exchange(kernel.has_run, true);
  const bool is_right =
      std::equal(output, output + count, input, [](float y, float x) { return y == 2 * x; });
  if ((kernel.mood == Mood::SkipsRight && is_right) ||
      (kernel.mood == Mood::Counts && kernel.variable->front()++ != 0) ||
      (kernel.mood == Mood::SkipsDone && output[0] > 0) ||
      (kernel.mood == Mood::Tires && is_repeat)) {
    clock_us += 1;
    return;
  }
  clock_us += kernel.delay_us * (is_throttled() ? 2 : 1) +
              (std::exchange(is_flushed, false) ? flush_costs_us : 0);
  static const bool takes_real_time = std::getenv("STAND_IN_TAKES_TIME") != nullptr;
  if (takes_real_time) ::usleep(static_cast<useconds_t>(kernel.delay_us));
  // A kernel of 10 us takes 4 mJ, one of 12 us 3 mJ, and the others draw 300 W.
  const std::map<double, double> watts{{10, 400}, {12, 250}};
  launchfit::test::fake::watts() =
      watts.contains(kernel.delay_us) ? watts.at(kernel.delay_us) : 300;
  const int written = std::min(threads, kernel.mood == Mood::SkipsHalf ? count / 2 : count);
  for (int i = 0; i < written; ++i)
    output[i] = 2 * input[i] + (kernel.mood == Mood::Adds ? output[i] : 0);
  if (kernel.mood == Mood::Faults) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
  if (kernel.mood == Mood::Hangs) ::pause();
  if (kernel.mood == Mood::Overruns) output[count] = 1;
  if (kernel.mood == Mood::SpoilsInput) input[0] = -1;
  if (kernel.mood == Mood::Traps) std::abort();
}

/// Queues one of the tuner's own kernels, if `name` is that. It takes as long as a short kernel.
template <typename Work>
bool enqueue_if_named(const std::string& name, void** arguments) {
  if (name != Work::kernel) return false;
  enqueue([work = argument<Work>(arguments, 0), count = argument<inspection::Count>(arguments, 1)] {
    for (inspection::Count i = 0; i < count; ++i) work(i);
    clock_us += 2;
  });
  return true;
}

/// A test asks for one mishap of the kernel with that delay by making a file, such as `kill_at_10`.
bool is_asked_for(const char* mishap, const ScriptedKernel& kernel) {
  return std::remove((mishap + std::to_string(static_cast<int>(kernel.delay_us))).c_str()) == 0;
}

std::string script_in(const void* cubin) {
  constexpr std::string_view marker = "stand-in script: ";
  if (std::memcmp(cubin, ELFMAG, SELFMAG) != 0) return "";
  Elf64_Ehdr header{};
  std::memcpy(&header, cubin, sizeof(header));
  const std::string_view sections{static_cast<const char*>(cubin), header.e_shoff};
  const std::size_t start = sections.find(marker);
  if (start == std::string_view::npos) return "";
  const std::string_view rest = sections.substr(start + marker.size());
  return std::string{rest.substr(0, rest.find('\0'))};
}

}  // namespace

std::atomic<double>& launchfit::test::fake::watts() {
  static std::atomic<double> now{0};
  return now;
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuMemAlloc(CUdeviceptr* memory, std::size_t bytes) {
  if (bytes > std::size_t{1} << 30U) return CUDA_ERROR_OUT_OF_MEMORY;
  *memory = std::bit_cast<CUdeviceptr>(std::malloc(bytes));
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory) {
  std::free(std::bit_cast<void*>(memory));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  return enqueue([=] { std::memcpy(std::bit_cast<void*>(to), std::bit_cast<void*>(from), bytes); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, std::size_t bytes,
                         CUstream /*stream*/) {
  return enqueue([=] {
    std::memset(std::bit_cast<void*>(to), byte, bytes);
    is_flushed = bytes == flush_bytes;
  });
}

CUresult cuStreamCreate(CUstream* /*stream*/, unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuStreamDestroy(CUstream /*stream*/) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream /*stream*/) { return sticky_error; }
CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  *event = reinterpret_cast<CUevent>(new double{});
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  delete reinterpret_cast<double*>(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream /*stream*/, unsigned /*flags*/) {
  return enqueue([event] { *reinterpret_cast<double*>(event) = clock_us; });
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent from, CUevent to) {
  *milliseconds =
      static_cast<float>((*reinterpret_cast<double*>(to) - *reinterpret_cast<double*>(from)) / 1e3);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream /*stream*/, CUstreamCaptureMode /*mode*/) {
  capturing = new FakeGraph;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream /*stream*/, CUgraph* graph) {
  *graph = reinterpret_cast<CUgraph>(std::exchange(capturing, nullptr));
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph,
                                     unsigned long long /*flags*/) {
  *ready = reinterpret_cast<CUgraphExec>(new FakeGraph{*reinterpret_cast<FakeGraph*>(graph)});
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream /*stream*/) {
  for (const auto& work : *reinterpret_cast<FakeGraph*>(graph)) work();
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete reinterpret_cast<FakeGraph*>(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return cuGraphDestroy(reinterpret_cast<CUgraph>(graph));
}

/// Appends each script that is loaded to the file that `STAND_IN_LOG` names.
CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* /*options*/,
                           void** /*values*/, unsigned /*count*/,
                           CUlibraryOption* /*library_options*/, void** /*library_values*/,
                           unsigned /*library_count*/) {
  auto* const loaded = new FakeLibrary{script_in(code), {}};
  if (const char* const log = std::getenv("STAND_IN_LOG");
      log != nullptr && !loaded->script.empty())
    std::ofstream{log, std::ios::app} << loaded->script << '\n';
  *library = reinterpret_cast<CUlibrary>(loaded);
  return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) {
  delete reinterpret_cast<FakeLibrary*>(library);
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel* found, CUlibrary library, const char* name) {
  const std::lock_guard lock{library_mutex};
  auto& [script, kernels, variable] = *reinterpret_cast<FakeLibrary*>(library);
  ScriptedKernel& kernel = kernels.emplace_back();
  kernel.name = name;
  kernel.variable = &variable;
  int mood = 0;
  std::istringstream{script} >> mood >> kernel.delay_us;
  kernel.mood = static_cast<Mood>(mood);
  *found = reinterpret_cast<CUkernel>(&kernel);
  return CUDA_SUCCESS;
}

/// It has the clock probe's variable, and the `launches` of stateful.cu by any name that holds
/// that.
CUresult cuLibraryGetGlobal(CUdeviceptr* variable, std::size_t* bytes, CUlibrary library,
                            const char* name) {
  const std::string_view symbol = name;
  const bool is_probe = symbol == "launchfit_cycles_and_ns";
  if (!is_probe && symbol.find("launches") == std::string_view::npos) return CUDA_ERROR_NOT_FOUND;
  *variable = std::bit_cast<CUdeviceptr>(reinterpret_cast<FakeLibrary*>(library)->variable.data());
  *bytes = is_probe ? 16 : 8;
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetManaged(CUdeviceptr* variable, std::size_t* bytes, CUlibrary library,
                             const char* name) {
  return cuLibraryGetGlobal(variable, bytes, library, name);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned /*grid_y*/,
                        unsigned /*grid_z*/, unsigned block_x, unsigned /*block_y*/,
                        unsigned /*block_z*/, unsigned /*shared_bytes*/, CUstream /*stream*/,
                        void** arguments, void** /*extra*/) {
  const ScriptedKernel& kernel = *reinterpret_cast<ScriptedKernel*>(function);
  if (kernel.name == "launchfit_compare") {
    *argument<inspection::Tally*>(arguments, 1) =
        tally_of(argument<inspection::Comparison>(arguments, 0), 0, 1);
  } else if (kernel.name == "launchfit_checksum") {
    const std::string_view bytes{argument<const char*>(arguments, 0),
                                 argument<std::size_t>(arguments, 1)};
    // Far quicker than the kernel's own sum under a sanitizer.
    *argument<inspection::Count*>(arguments, 2) = std::hash<std::string_view>{}(bytes);
  } else if (kernel.name == "launchfit_clock_probe") {
    // The stand-in's highest clock is 1,024 kHz.
    *kernel.variable = {is_throttled() ? 512U : 1024U, 1'000'000};
    ++probes;
  } else if (!launchfit::test::fake::run_survey_kernel(kernel.name, arguments) &&
             !enqueue_if_named<inspection::Perturb>(kernel.name, arguments) &&
             !enqueue_if_named<inspection::Convert>(kernel.name, arguments) &&
             !enqueue_if_named<inspection::Respond>(kernel.name, arguments) &&
             !enqueue_if_named<inspection::Disturb>(kernel.name, arguments) &&
             !enqueue_if_named<inspection::FindChanges>(kernel.name, arguments) &&
             !enqueue_if_named<inspection::Reread>(kernel.name, arguments) &&
             !enqueue_if_named<inspection::Restore>(kernel.name, arguments)) {
    if (is_asked_for("kill_at_", kernel)) std::raise(SIGKILL);
    if (is_asked_for("hang_at_", kernel)) ::pause();
    if (is_asked_for("fault_at_", kernel)) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    return enqueue([&kernel, output = argument<float*>(arguments, 0),
                    input = argument<float*>(arguments, 1), count = argument<int>(arguments, 2),
                    threads = static_cast<int>(grid_x * block_x)] {
      act_out(kernel, output, input, count, threads);
    });
  }
  return sticky_error;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* sizes, CUfunction function, void** arguments,
                          void** extra) {
  return cuLaunchKernel(function, sizes->gridDimX, sizes->gridDimY, sizes->gridDimZ,
                        sizes->blockDimX, sizes->blockDimY, sizes->blockDimZ, sizes->sharedMemBytes,
                        sizes->hStream, arguments, extra);
}

// It has no textures.
CUresult cuArray3DCreate(CUarray* /*array*/, const CUDA_ARRAY3D_DESCRIPTOR* /*shape*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuArrayDestroy(CUarray /*array*/) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* /*copy*/, CUstream /*stream*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuTexObjectCreate(CUtexObject* /*texture*/, const CUDA_RESOURCE_DESC* /*resource*/,
                           const CUDA_TEXTURE_DESC* /*sampling*/,
                           const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuTexObjectDestroy(CUtexObject /*texture*/) { return CUDA_ERROR_NOT_SUPPORTED; }
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
