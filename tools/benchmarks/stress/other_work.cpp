// Sizes that were learned on one amount of work, timed on another.

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "profiles/src/progress_file.hpp"
#include "profiles/src/save.hpp"
#include "support/files.hpp"
#include "support/table.hpp"
#include "tools/benchmarks/learning/bench.hpp"
#include "tools/benchmarks/stress/cases.hpp"
#include "tools/benchmarks/stress/client.hpp"

namespace launchfit::stress {
namespace {

namespace fs = std::filesystem;
using benchmarks::Bench;
using benchmarks::KernelInfo;
using benchmarks::Sizes;

constexpr int most_items = 100'000'000;

/// Those that can take any number of items in a moderate time.
std::vector<KernelInfo> scalable_kernels() {
  const std::set<std::string_view> names{"blend",      "gather",    "atomic_total", "histogram",
                                         "mandelbrot", "calibrate", "convert",      "reduce"};
  std::vector<KernelInfo> kernels = assorted::kernels();
  std::erase_if(kernels, [&](const KernelInfo& kernel) { return !names.contains(kernel.name); });
  return kernels;
}

Sizes sizes_of(const LaunchConfiguration& launch) { return {launch.grid_x, launch.block_x}; }

/// One kernel's runs, which share a profile, and its times.
class Subject {
 public:
  Subject(Bench& bench, const KernelInfo& kernel) : bench_(bench), kernel_(kernel) {}
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() { forget(); }

  void forget() {
    service_.reset();
    fs::remove(profile_);
    fs::remove(detail::progress_file_of(profile_));
  }

  /// Ends the run in progress, and starts one that learns or one that only serves the profile.
  const KernelHandle& restart(bool learns) {
    if (service_) service_->finalize();
    Options options = quiet_options(learns);
    options.learn_budget = Options{}.learn_budget;
    options.output_sizes = learns;
    options.output_file = profile_;
    if (!learns) options.kernel_size_input = {profile_};
    service_.reset();
    service_ = std::make_unique<Service>(options);
    service_->register_kernel("Kernel", kernel_.pointer, 0, 0, 0);
    return handle_ = service_->find_kernel("Kernel");
  }

  /// Stands for a profile that an earlier release learned on little work.
  void save_a_grid_of_eight() const {
    cudaDeviceProp device{};
    cudart::check(cudaGetDeviceProperties(&device, 0), "naming the GPU");
    const detail::Band band{0, 24, {8, 1, 1, 128, 1, 1}, Origin::Learned, true, 2.0};
    detail::save_profile({{{device.name}, "Kernel", {{{band}}}}}, profile_);
  }

  /// Gives the sizes of each launch.
  std::vector<Sizes> run(int launches, int items, int launches_to_a_wait,
                         const ProblemSize& size = {}) {
    std::vector<Sizes> launched;
    for (int i = 1; i <= launches; ++i) {
      bench_.launch(kernel_, launched.emplace_back(sizes_of(handle_.lookup(size))), items);
      if (i % launches_to_a_wait == 0) bench_.wait();
    }
    bench_.wait();
    return launched;
  }

  void learn(int items, const ProblemSize& size = {}) {
    for (int i = 0; i < 200 && handle_.best(size).origin != Origin::Learned; ++i)
      run(10, items, 1, size);
  }

  /// `told_size` says whether the look-up, and so the occupancy size, knew of the items.
  double over_occupancy(Sizes sizes, int items, bool told_size) {
    return time(sizes, items) /
           time(Bench::occupancy_sizes(kernel_, told_size ? items : most_items), items);
  }

 private:
  double time(Sizes sizes, int items) {
    const auto [known, is_new] = times_.try_emplace({sizes, items}, HUGE_VAL);
    KernelInfo resized = kernel_;
    resized.items = items;
    // Short launches are noisy, and cheap to time again.
    for (int i = 0; is_new && i < (items < 3'000'000 ? 5 : 1); ++i) {
      known->second = std::min(known->second, bench_.time_alone(resized, sizes, 0));
    }
    return known->second;
  }

  Bench& bench_;
  KernelInfo kernel_;
  fs::path profile_ = fs::temp_directory_path() / ("launchfit-" + detail::unique_tag() + ".json");
  std::unique_ptr<Service> service_;
  KernelHandle handle_;
  std::map<std::pair<Sizes, int>, double> times_;
};

struct Change {
  const char* name;
  int from;  ///< 0 for a profile with a grid of eight.
  int to;
  int launches_to_a_wait;
  bool is_next_run = false;
};

/// The mean of launches 501 to 700 after the change, and the profile saved after launch 700.
std::pair<double, double> follow(Subject& subject, const Change& change) {
  subject.forget();
  if (change.from == 0) subject.save_a_grid_of_eight();
  subject.restart(true);
  if (change.from != 0) {
    subject.learn(change.from);
    subject.run(300, change.from, change.launches_to_a_wait);
  }
  if (change.is_next_run) subject.restart(true);
  subject.run(500, change.to, change.launches_to_a_wait);
  const std::vector<Sizes> launched = subject.run(200, change.to, change.launches_to_a_wait);
  const Sizes saved = sizes_of(subject.restart(false).lookup());
  double sum = 0;
  for (const Sizes sizes : launched) sum += subject.over_occupancy(sizes, change.to, false);
  return {sum / static_cast<double>(launched.size()),
          subject.over_occupancy(saved, change.to, false)};
}

}  // namespace

void measure_changed_work() {
  constexpr auto changes =
      std::to_array<Change>({{"1e3 to 1e7", 1'000, 10'000'000, 1},
                             {"1e7 to 1e3", 10'000'000, 1'000, 1},
                             {"3e3 to 3e7, in 20s", 3'000, 30'000'000, 20},
                             {"3e7 to 3e3, in 20s", 30'000'000, 3'000, 20},
                             {"1e7 to 1e3, next run", 10'000'000, 1'000, 1, true},
                             {"old grid of 8, at 1e7", 0, 10'000'000, 1}});
  Bench bench{most_items, 1};
  std::vector<detail::Row> rows{{"kernel"}};
  for (const Change& change : changes) rows[0].emplace_back(change.name);
  for (const KernelInfo& kernel : scalable_kernels()) {
    Subject subject{bench, kernel};
    detail::Row& row = rows.emplace_back(detail::Row{kernel.name});
    for (const Change& change : changes) {
      const auto [job, profile] = follow(subject, change);
      row.push_back(fmt::format("{:.2f}, {:.2f}", job, profile));
    }
  }
  fmt::print(
      "Time over the occupancy size's: of launches 501 to 700 after the work has changed, and of "
      "the profile\n{}\n",
      detail::format_table(rows));
}

void measure_borrowing() {
  std::vector<int> learned_sizes;
  for (int third = 9; third <= 24; ++third)
    learned_sizes.push_back(static_cast<int>(std::lround(std::pow(10, third / 3.0))));
  // The ends of each class are the furthest that a size can be from the one that it borrows from.
  std::set<int> served_sizes{learned_sizes.begin(), learned_sizes.end()};
  for (int edge = 1024; edge < most_items; edge *= 2) served_sizes.insert({edge - 1, edge});

  Bench bench{most_items, 1};
  std::vector<detail::Row> rows{
      {"kernel", "pairs", "borrowed", "mean", "worst", "learned at", "served at", "as"}};
  for (const KernelInfo& kernel : scalable_kernels()) {
    Subject subject{bench, kernel};
    int borrowed = 0;
    double logs = 0;
    std::tuple<double, int, int, Sizes> worst;
    for (const int learned : learned_sizes) {
      subject.forget();
      subject.restart(true);
      subject.learn(learned, learned);
      const KernelHandle& handle = subject.restart(false);
      for (const int served : served_sizes) {
        const Launch launch = handle.lookup(served);
        if (launch.origin != Origin::Borrowed) continue;
        const double ratio = subject.over_occupancy(sizes_of(launch), served, true);
        worst = std::max(worst, {ratio, learned, served, sizes_of(launch)});
        logs += std::log(ratio);
        ++borrowed;
      }
    }
    const auto [ratio, learned, served, sizes] = worst;
    if (borrowed == 0) {
      rows.push_back(
          {kernel.name, std::to_string(learned_sizes.size() * served_sizes.size()), "0"});
      continue;
    }
    rows.push_back({kernel.name, std::to_string(learned_sizes.size() * served_sizes.size()),
                    std::to_string(borrowed), fmt::format("{:.2f}", std::exp(logs / borrowed)),
                    fmt::format("{:.2f}", ratio), std::to_string(learned), std::to_string(served),
                    fmt::format("{} x {}", sizes.grid, sizes.block)});
  }
  fmt::print("A borrowed size's time over the occupancy size's\n{}\n", detail::format_table(rows));
}

}  // namespace launchfit::stress
