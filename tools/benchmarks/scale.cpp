// How time and memory grow with the number of kernels and bands.

#include <malloc.h>
#include <spdlog/fmt/fmt.h>

#include <fstream>

#include <nlohmann/json.hpp>

#include "kernels/clustering/kernels.hpp"
#include "profiles/src/profile_format.hpp"
#include "service/device/platform.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tools/benchmarks/benchmarks.hpp"

namespace launchfit::benchmarks {
namespace {

namespace fs = std::filesystem;
using namespace detail;

constexpr int kernels_per_tool = 10;

std::string tool_name(int tool) { return fmt::format("ReconstructionTool{}", tool); }

void register_kernels(Service& service, int count) {
  std::vector<void*> kernels(kernels_per_tool, clustering::kernels()[0].pointer);
  const std::vector<int> none(kernels_per_tool, 0);
  for (int tool = 0; tool < count / kernels_per_tool; ++tool) {
    service.register_kernels(tool_name(tool), kernels_per_tool, kernels.data(), none.data(),
                             none.data(), none.data());
  }
}

/// A profile with one measured band for each kernel, and every key that Launchfit writes.
class ProfileFile {
 public:
  explicit ProfileFile(int kernels) {
    const auto service = make_service({.output_file = path_});
    register_kernels(*service, kernels_per_tool);
    service->initialize_CUDA();
    service->finalize();

    Entry entry = read_profile(path_).at(0);
    for (KernelRecord& kernel : entry.kernels) {
      kernel.bands[0].origin = Origin::Tuned;
      kernel.bands[0].time_us = 12.25;
    }
    Profile profile;
    for (int tool = 0; tool < kernels / kernels_per_tool; ++tool) {
      profile.emplace_back(entry).tool = tool_name(tool);
    }
    replace_file(path_, format_profile(profile));
  }
  ProfileFile(const ProfileFile&) = delete;
  ProfileFile& operator=(const ProfileFile&) = delete;
  ~ProfileFile() { fs::remove(path_); }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("launchfit-{}.json", unique_tag());
};

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

double peak_resident_mebibytes() {
  const std::string status = read_file("/proc/self/status", 1);
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1024;
}

/// Times one call that starts, like a program, with no free memory at hand, and notes its peak.
template <typename Call>
void add_cold(const std::string& name, Call call) {
  const auto body = [call](benchmark::State& state) {
    malloc_trim(0);
    std::ofstream{"/proc/self/clear_refs"} << "5";  // Resets the peak to the present.
    const double before = peak_resident_mebibytes();
    decltype(call()) kept;
    time_calls(state, [&] { kept = call(); });
    state.counters["ms"] = state.counters["ns"].value / 1e6;
    state.counters["MiB"] = peak_resident_mebibytes() - before;
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1);
}

std::unique_ptr<Service> loaded(const ProfileFile& file) {
  auto service = make_service({.kernel_size_input = {file.path()}, .strict = true});
  service->initialize();
  return service;
}

void measure_memory(benchmark::State& state, const ProfileFile& file, int kernels) {
  const double before = heap_bytes();
  const auto service = loaded(file);
  register_kernels(*service, kernels);
  time_calls(state, [&] {
    for (int i = 0; i < kernels; ++i) {
      const auto kernel =
          service->find_kernel(tool_name(i / kernels_per_tool), i % kernels_per_tool);
      if (kernel.lookup().origin != Origin::Tuned) throw Error("a band was not served");
    }
  });
  state.counters["bytes"] = (heap_bytes() - before) / kernels;
}

}  // namespace

std::vector<Ratio> add_scale_benchmarks() {
  static const ProfileFile small{10'000};
  static const ProfileFile large{100'000};
  for (const int count : {10'000, 100'000}) {
    add_cold(fmt::format("register_{}", count), [count] {
      auto service = make_service();
      register_kernels(*service, count);
      return service;
    });
  }
  add_cold("load_10000", [] { return loaded(small); });
  add_cold("load_100000", [] { return loaded(large); });
  add_cold("parse_10000",
           [] { return nlohmann::json::parse(read_file(small.path(), max_profile_mebibytes)); });
  benchmark::RegisterBenchmark("memory", [](benchmark::State& state) {
    measure_memory(state, small, 10'000);
  })->Iterations(1);

  return {
      {"heap per kernel, with one band, after a look-up", "memory", "", "bytes", "under 1024"},
      {"registering 100,000 kernels / 10,000", "register_100000", "register_10000", "ms",
       "about 10x"},
      {"loading 10,000 bands / bare JSON parse", "load_10000", "parse_10000", "ms", "at most 2x"},
      {"loading 100,000 bands / 10,000", "load_100000", "load_10000", "ms", "at most 12x"},
      {"loading 100,000 bands / 10,000, peak memory", "load_100000", "load_10000", "MiB",
       "at most 12x"},
  };
}

}  // namespace launchfit::benchmarks
