// Warm look-ups, against the map look-up that the ATLAS service makes.

#include <spdlog/fmt/fmt.h>

#include <thread>
#include <unordered_map>

#include <launchfit/launchfit.h>
#include "kernels/clustering/kernels.hpp"
#include "profiles/src/profile_format.hpp"
#include "support/files.hpp"
#include "tools/benchmarks/benchmarks.hpp"

namespace launchfit::benchmarks {
namespace {

// The long name makes the map allocate a string, and the short one does not.
constexpr const char* long_name = "TopoAutomatonClusteringGPU";
constexpr const char* short_name = "Clustering";
constexpr int dynamic_bytes = 4096;

struct Tables {
  explicit Tables(const Options& options = {}) : service(make_service(options)) {
    for (const char* tool : {"CellInfo", "BasicClusterInfoCalculator", short_name, "Splitting",
                             long_name, "ClusterMomentsCalculator", "Sorting", "Calibration"}) {
      for (int index = 0; index < 4; ++index) {
        const auto kernel = reinterpret_cast<void (*)()>(clustering::kernels()[0].pointer);
        const KernelHandle handle = service->add_kernel(tool, index, kernel);
        map[tool].push_back(handle.lookup());
      }
    }
  }

  std::unique_ptr<Service> service;
  std::unordered_map<std::string, std::vector<LaunchConfiguration>> map;
};

/// A service with a band for each ten percent of usage, which it therefore keeps up to date.
const IKernelSizeOptimizer& banded_service() {
  const auto make = [] {
    const std::filesystem::path file =
        std::filesystem::temp_directory_path() / (detail::unique_tag() + ".json");
    detail::Entry entry{.device = {device_name()}, .tool = long_name, .kernels = {{}, {}}};
    for (int start = 0; start < 100; start += 10) {
      entry.kernels[1].bands.push_back({start, start + 9, {1000 - start, 1, 1, 256, 1, 1}});
    }
    detail::replace_file(file, detail::format_profile({entry}));
    auto tables = std::make_unique<Tables>(Options{.kernel_size_input = {file}, .strict = true});
    std::filesystem::remove(file);
    return tables;
  };
  static const std::unique_ptr<Tables> tables = make();
  return *tables->service;
}

/// Hides a value from the optimiser, so that the work on it is done in every iteration.
/// benchmark::DoNotOptimize 1.7 can lose the value under GCC.
template <typename T>
T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

int cores() { return static_cast<int>(std::thread::hardware_concurrency()); }

/// As many as there are real ones, where each has two hardware threads.
int half_the_cores() { return (cores() + 1) / 2; }

template <typename Call>
void time_results(benchmark::State& state, const Call call) {
  time_calls(state, [&] {
    auto result = call();
    benchmark::DoNotOptimize(result);
  });
}

template <typename Call>
void add(const std::string& name, Call call) {
  const auto body = [call](benchmark::State& state) { time_results(state, call); };
  benchmark::RegisterBenchmark(name.c_str(), body)->MinTime(0.1);
  benchmark::RegisterBenchmark((name + "/all_cores").c_str(), body)->MinTime(0.1)->Threads(cores());
  benchmark::RegisterBenchmark((name + "/half_the_cores").c_str(), body)
      ->MinTime(0.1)
      ->Threads(half_the_cores());
}

/// The control for all cores: each thread has a service to itself. What it loses against one thread
/// is the machine's doing, as when two "cores" are threads of one.
template <typename MakeCall>
void add_unshared(const std::string& name, MakeCall make_call) {
  const auto body = [make_call](benchmark::State& state) {
    const Tables own;
    time_results(state, make_call(*own.service));
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->MinTime(0.1)->Threads(cores());
}

auto by_name(const IKernelSizeOptimizer& service) {
  return [&service] { return service.get_launch_configuration(long_name, 1); };
}

auto by_handle(const IKernelSizeOptimizer& service) {
  return [handle = service.find_kernel(long_name, 1)] { return handle.lookup(opaque(100'000)); };
}

}  // namespace

std::vector<Ratio> add_lookup_benchmarks() {
  static const Tables tables;
  const IKernelSizeOptimizer* const service = tables.service.get();
  const KernelHandle handle = service->find_kernel(long_name, 1);

  add("map", [] { return opaque(&tables.map)->find(long_name); });
  add("map_short", [] { return opaque(&tables.map)->find(short_name); });
  add("name", by_name(*service));
  add_unshared("name/unshared", by_name);
  add("name_short", [=] { return service->get_launch_configuration(short_name, 1); });
  add("name_other_memory",
      [=] { return service->get_launch_configuration(long_name, 1, dynamic_bytes); });
  add("handle", by_handle(*service));
  add_unshared("handle/unshared", by_handle);
  // The C interface's kernel is what a handle points at, so both ask about the same one.
  add("c", [kernel = reinterpret_cast<const launchfit_kernel*>(handle.target())] {
    launchfit_launch launch;
    launchfit_lookup(kernel, opaque(100'000), 1, 1, 0, &launch);
    return launch.grid[0];
  });
  add("name_banded", by_name(banded_service()));
  add("handle_banded", by_handle(banded_service()));
  add("handle_other_memory", [=] { return handle.lookup(opaque(100'000), dynamic_bytes); });

  const auto on_cores = [](const char* what, int threads = cores()) {
    return fmt::format("{}, {} threads / 1", what, threads);
  };
  return {
      {"by name / map find", "name", "map", "ns", "at most 1.0x"},
      {"by handle / map find", "handle", "map", "ns", "at most 0.2x"},
      {"from C, in ns", "c", "", "ns", "at most 5 over the next"},
      {"by handle, in ns", "handle", "", "ns", ""},
      {"by name, with live usage bands / map find", "name_banded", "map", "ns", "at most 1.0x"},
      {"by handle, with live usage bands / map find", "handle_banded", "map", "ns", "at most 0.2x"},
      {"by name / map find, 10-character name", "name_short", "map_short", "ns", "at most 1.0x"},
      {"by handle / map find, 10-character name", "handle", "map_short", "ns", ""},
      {"by name, a second dynamic_memory / map find", "name_other_memory", "map", "ns", ""},
      {"by handle, a second dynamic_memory / map find", "handle_other_memory", "map", "ns", ""},
      {on_cores("by name"), "name/all_cores", "name", "ns", "at most 1.2x"},
      {on_cores("by handle"), "handle/all_cores", "handle", "ns", "at most 1.2x"},
      {on_cores("map find, which shares nothing"), "map/all_cores", "map", "ns", ""},
      {on_cores("by name", half_the_cores()), "name/half_the_cores", "name", "ns", ""},
      {on_cores("by handle", half_the_cores()), "handle/half_the_cores", "handle", "ns", ""},
      {on_cores("map find", half_the_cores()), "map/half_the_cores", "map", "ns", ""},
      {"by handle, all threads, live bands / one service each", "handle_banded/all_cores",
       "handle/unshared", "ns", ""},
      {"by name, all threads on one service / one each", "name/all_cores", "name/unshared", "ns",
       ""},
      {"by handle, all threads on one service / one each", "handle/all_cores", "handle/unshared",
       "ns", ""},
  };
}

}  // namespace launchfit::benchmarks
