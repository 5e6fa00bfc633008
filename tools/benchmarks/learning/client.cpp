#include "tools/benchmarks/learning/client.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <random>
#include <thread>

#include <launchfit/atlas.hpp>
#include "profiles/src/progress_file.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace launchfit::benchmarks {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Sizes ask(const IGPUKernelSizeOptimizer& optimizer, const KernelInfo& kernel) {
  const CUDAKernelLaunchConfiguration sizes = optimizer.get_launch_configuration(kernel.name);
  return {sizes.grid_x, sizes.block_x};
}

Sizes ask(const IGPUKernelSizeOptimizer& optimizer, const KernelInfo& kernel, const Job& job,
          int items) {
  if (!job.tells_size) return ask(optimizer, kernel);
  const Launch launch = optimizer.find_kernel(kernel.name).lookup(items);
  return {launch.grid_x, launch.block_x};
}

const KernelInfo& smallest_kernel() {
  return *std::ranges::min_element(assorted::kernels(), {}, &KernelInfo::items);
}

void print_problem(LogLevel level, std::string_view text) {
  if (level != LogLevel::Info) std::cerr << text << '\n';
}

/// One run with `Learn`, from an empty profile.
class LearningRun {
 public:
  explicit LearningRun(const Job& job, LogLevel log_level = LogLevel::Warning)
      : job_(job),
        service({.output_file = profile_,
                 .learn = true,
                 .log_level = log_level,
                 .log_sink = print_problem,
                 .learn_budget = job.has_budget ? Options{}.learn_budget : 100}) {
    // Each run stands for a process, which would not hold what the one before had freed.
    ::malloc_trim(0);
    register_all(service);
  }
  LearningRun(const LearningRun&) = delete;
  LearningRun& operator=(const LearningRun&) = delete;
  ~LearningRun() {
    fs::remove(profile_);
    fs::remove(detail::progress_file_of(profile_));
  }

  /// Ends the run, and fills in what the next one is served at `usage`.
  void read_back(std::vector<Learned>& results, int usage) {
    service.finalize();
    Service next{{.kernel_size_input = {profile_},
                  .usage = usage,
                  .frozen = true,
                  .strict = true,
                  .use_environment = false}};
    register_all(next);
    for (std::size_t i = 0; i < results.size(); ++i)
      results[i].sizes = ask(next, job_.kernels[i], job_, job_.kernels[i].items);
  }

 private:
  void register_all(IGPUKernelSizeOptimizer& optimizer) const {
    for (std::size_t i = 0; i < job_.kernels.size(); ++i) {
      const KernelInfo& kernel = job_.kernels[i];
      if (!job_.own_sizes.empty()) {
        const auto [grid, block] = job_.own_sizes[i];
        optimizer.add_kernel(kernel.name, 0, reinterpret_cast<void (*)()>(kernel.pointer),
                             {.cooperative = kernel.cooperative}, {grid, 1, 1, block, 1, 1});
        continue;
      }
      optimizer.register_kernel(kernel.name, kernel.pointer, 0,
                                kernel.cooperative ? IGPUKernelSizeOptimizer::CooperativeLaunch : 0,
                                job_.most_items(kernel));
    }
  }

  Job job_;
  fs::path profile_ = fs::temp_directory_path() / ("launchfit-" + detail::unique_tag() + ".json");

 public:
  Service service;
};

/// Only for knowing when to stop.
bool has_settled(const Service& service, const KernelInfo& kernel) {
  return service.find_kernel(kernel.name).best().origin == Origin::Learned;
}

/// A low quantile of many short batches, since other tenants of the host only ever add time.
class HostCost {
 public:
  template <typename Launch>
  void add_batch(Bench& bench, const Launch& launch) {
    constexpr int launches = 200;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i) launch();
    const std::chrono::duration<double, std::micro> elapsed =
        std::chrono::steady_clock::now() - start;
    batches_.push_back(elapsed.count() / launches);
    bench.wait();
  }

  double per_launch() {
    std::ranges::sort(batches_);
    return batches_[batches_.size() / 10];
  }

 private:
  std::vector<double> batches_;
};

}  // namespace

std::vector<Learned> learn_alone(Bench& bench, const Job& job) {
  LearningRun run{job};
  std::mt19937 random{2};
  std::uniform_real_distribution work{1 - job.spread, 1 + job.spread};
  std::vector<Learned> results;
  for (const KernelInfo& kernel : job.kernels) {
    Learned& learned = results.emplace_back();
    while (learned.launches < job.launches) {
      const auto items = static_cast<int>(kernel.items * work(random));
      bench.launch(kernel, learned.tried.emplace_back(ask(run.service, kernel, job, items)), items);
      if (++learned.launches % job.launches_to_a_wait == 0) bench.wait();
    }
    bench.wait();
    note_memory_growth();
  }
  run.read_back(results, 0);
  return results;
}

std::vector<Learned> learn_in_a_crowd(Bench& bench) {
  constexpr int most_launches_of_a_thread = 20'000;
  LearningRun run{{}};
  std::vector<Learned> results;
  for (const KernelInfo& kernel : assorted::kernels()) {
    std::atomic<int> launches{0};
    const auto choose = [&] {
      ++launches;
      return ask(run.service, kernel);
    };
    bench.run_crowd(kernel, choose, [&](int own) {
      return own < most_launches_of_a_thread &&
             (own % 64 != 60 || !has_settled(run.service, kernel));
    });
    results.push_back({.launches = launches});
    note_memory_growth();
  }
  run.read_back(results, 100 - 100 / crowd);
  return results;
}

void learn_without_end(Bench& bench) {
  constexpr int kernels = 400;
  constexpr int size_classes = 12;
  constexpr int launches = 1'000'000;
  const KernelInfo& kernel = smallest_kernel();
  LearningRun run{{}, LogLevel::Error};
  std::vector<KernelHandle> handles(kernels);
  for (int index = 0; KernelHandle & handle : handles) {
    handle = run.service.add_kernel("Many", index++, reinterpret_cast<void (*)()>(kernel.pointer));
  }
  std::mt19937 random{3};
  for (int i = 0; i < launches; ++i) {
    const int items = static_cast<int>((1024 + random() % 1024) << random() % size_classes) / 4;
    const Launch launch = handles[random() % kernels].lookup(items);
    bench.launch(kernel, {launch.grid_x, launch.block_x}, items);
    if (i % 10'000 == 0) note_memory_growth();
  }
  bench.wait();
}

LaunchCosts measure_launch_costs(Bench& bench) {
  constexpr int batches = 1000;
  const KernelInfo& kernel = smallest_kernel();
  Sizes fixed = Bench::occupancy_sizes(kernel, kernel.items);
  const auto bare = [&] { bench.launch(kernel, fixed, kernel.items); };
  HostCost before;
  for (int i = 0; i < batches; ++i) before.add_batch(bench, bare);

  // What the driver and the allocator set up for threads is not learning's.
  bench.run_crowd(
      kernel, [&] { return fixed; }, [](int own) { return own < 1000; });
  note_memory_growth();
  LearningRun run{{}};
  const auto served = [&] { bench.launch(kernel, ask(run.service, kernel), kernel.items); };
  for (int i = 0; !has_settled(run.service, kernel); ++i) {
    if (i == 100'000) throw Error("learning did not settle");
    served();
    bench.wait();
  }
  std::this_thread::sleep_for(300ms);
  fixed = ask(run.service, kernel);
  HostCost after;
  HostCost settled;
  for (int i = 0; i < batches; ++i) {
    after.add_batch(bench, bare);
    settled.add_batch(bench, served);
  }
  return {before.per_launch(), after.per_launch(), settled.per_launch()};
}

double note_memory_growth() {
  const std::string status = detail::read_file("/proc/self/status", 1);
  const double resident = std::stod(status.substr(status.find("VmRSS:") + 6)) * 1024 / 1e6;
  static const double first = resident;
  static double most = 0;
  return most = std::max(most, resident - first);
}

}  // namespace launchfit::benchmarks
