#include "tools/benchmarks/job/runs.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <optional>
#include <span>

#include "kernels/gpu_resources.hpp"
#include "profiles/src/save.hpp"
#include "support/files.hpp"
#include "tools/benchmarks/job/job.hpp"

namespace launchfit::job {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

std::optional<RunResult> in_child(const std::function<RunResult()>& body) {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) throw Error("cannot make a pipe");
  const detail::Descriptor reading{ends[0]};
  detail::Descriptor writing{ends[1]};
  std::fflush(nullptr);
  const pid_t child = ::fork();
  RunResult result;
  if (child == 0) {
    try {
      result = body();
      ::_exit(::write(writing.get(), &result, sizeof result) == sizeof result ? 0 : 1);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      ::_exit(1);
    }
  }
  writing.reset(-1);
  const bool is_whole = ::read(reading.get(), &result, sizeof result) == sizeof result;
  int status = -1;
  if (child > 0) ::waitpid(child, &status, 0);
  return is_whole && status == 0 ? std::optional{result} : std::nullopt;
}

Options options_for(const RunSettings& settings) {
  Options options{.output_sizes = settings.learns, .learn = settings.learns};
  if (settings.learns) {
    options.output_file = settings.profile;
  } else if (!settings.profile.empty()) {
    options.kernel_size_input = {settings.profile};
  }
  if (settings.is_served_as_idle) options.usage = 0;
  options.use_environment = false;
  options.log_sink = [shows_summary = settings.shows_summary](LogLevel /*level*/,
                                                              std::string_view text) {
    if (shows_summary || !text.starts_with("what this run learned")) std::cerr << text << '\n';
    // With nothing traced, learning would seem to cost nothing.
    if (text.starts_with("cannot trace")) ::_exit(1);
  };
  return options;
}

RunResult run_here(const RunSettings& settings) {
  const Clock::time_point start = Clock::now();
  GPUKernelSizeOptimizerSvc service{options_for(settings)};
  const Sizer sizes_of =
      settings.threads == 0 ? Sizer{} : register_steps(service, settings.is_lean);
  service.initialize_CUDA();
  Job job{settings.threads, settings.is_lean};
  const Clock::time_point first_event = Clock::now();
  const unsigned checksum = settings.threads == 0 ? run_mixed_sizes(service, settings.events)
                                                  : job.run(settings.events, sizes_of);
  if (!service.finalize()) throw Error("the profile was not saved");
  return {seconds_since(start), seconds_since(first_event), checksum};
}

class OfflineSearch {
 public:
  OfflineSearch(int threads, bool is_lean) : steps_(steps(is_lean)), job_(threads, is_lean) {
    Service service{{.output_sizes = false, .use_environment = false}};
    const Sizer occupancy = register_steps(service, is_lean);
    for (int index = 0; index < std::ssize(steps_); ++index) sizes_.push_back(occupancy(index));
  }

  void improve(std::size_t index) {
    cudaFuncAttributes attributes{};
    cudart::check(cudaFuncGetAttributes(&attributes, steps_[index].kernel), "reading a kernel");
    const int items = most_cells / steps_[index].one_in;
    std::vector<std::pair<double, LaunchConfiguration>> screened;
    for (int block = 64; block <= attributes.maxThreadsPerBlock; block *= 2) {
      for (const int items_per_thread : {1, 2, 4, 8, 16}) {
        const LaunchConfiguration sizes{
            (items - 1) / (block * items_per_thread) + 1, 1, 1, block, 1, 1};
        screened.emplace_back(time(index, sizes, 120), sizes);
      }
    }
    std::ranges::sort(screened, {}, [](const auto& entry) { return entry.first; });
    // A finalist must win most of several paired runs, so that noise does not choose.
    for (const auto& [screened_s, sizes] : std::span{screened}.first(2)) {
      int wins = 0;
      for (int pair = 0; pair < 7; ++pair)
        wins += time(index, sizes, 240) < time(index, sizes_[index], 240) ? 1 : 0;
      if (wins >= 6) sizes_[index] = sizes;
    }
  }

  void run_and_save(const std::filesystem::path& profile) {
    cudaDeviceProp device{};
    cudart::check(cudaGetDeviceProperties(&device, 0), "naming the GPU");
    detail::Entry entry{{device.name}, tool_name};
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (steps_[index].runs != Step::Runs::Once) improve(index);
      entry.kernels.push_back({{{0, detail::max_usage, sizes_[index], Origin::Pinned}}});
    }
    detail::save_profile({entry}, profile);
  }

 private:
  double time(std::size_t changed, const LaunchConfiguration& sizes, int events) {
    const Clock::time_point start = Clock::now();
    job_.run(events, [&](int step) {
      const auto index = static_cast<std::size_t>(step);
      return index == changed ? sizes : sizes_[index];
    });
    return seconds_since(start);
  }

  const std::vector<Step> steps_;
  Job job_;
  std::vector<LaunchConfiguration> sizes_;
};

}  // namespace

bool has_gpu() {
  const auto probe = [] {
    return RunResult{.checksum = cudart::means_no_gpu(cudaFree(nullptr)) ? 1U : 0U};
  };
  return in_child(probe).value_or(RunResult{}).checksum != 1;
}

RunResult run_job(const RunSettings& settings) {
  const std::optional<RunResult> result = in_child([&] { return run_here(settings); });
  if (!result) throw Error("a run of the job failed");
  return *result;
}

void search_offline(int threads, bool is_lean, const std::filesystem::path& profile) {
  const auto search = [&] {
    OfflineSearch{threads, is_lean}.run_and_save(profile);
    return RunResult{};
  };
  if (!in_child(search)) throw Error("the offline search failed");
}

}  // namespace launchfit::job
