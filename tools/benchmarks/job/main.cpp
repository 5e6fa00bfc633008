// What learning does to the wall time of a whole job of many short kernels.

#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <utility>

#include <launchfit/errors.hpp>
#include "support/files.hpp"
#include "support/table.hpp"
#include "tools/benchmarks/job/runs.hpp"

namespace launchfit::job {
namespace {

namespace fs = std::filesystem;

constexpr int no_gpu = 77;
constexpr int crowd = 8;

/// Runs jobs, checks their results, and gathers the ratios of their times.
class Comparisons {
 public:
  Comparisons(double scale, bool is_lean, bool is_verbose)
      : scale_(scale), is_lean_(is_lean), is_verbose_(is_verbose) {
    fs::create_directories(folder_);
    if (is_verbose) fmt::print("The profiles are kept in {}\n", folder_.string());
  }
  Comparisons(const Comparisons&) = delete;
  Comparisons& operator=(const Comparisons&) = delete;
  ~Comparisons() {
    std::error_code ignored;
    if (!is_verbose_) fs::remove_all(folder_, ignored);
  }

  void one_thread() {
    const fs::path profile = new_profile();
    const RunResult plain = run({1, 2000});
    add("1 thread, the first 2,000 events", "no learning", run({1, 2000, profile, true}), plain);
    add("1 thread, served what those learned", "no learning", run({1, 2000, profile}), plain);
  }

  void eight_threads() {
    const fs::path idle = new_profile();
    const fs::path whole = new_profile();
    const fs::path resumed = new_profile();
    run({1, 2000, idle, true});
    const RunResult plain = run({crowd, 8000});
    add("8 threads, the first 8,000 events", "no learning", run({crowd, 8000, whole, true}), plain);
    const RunResult served = run({crowd, 8000, whole});
    add("8 threads, served what those learned", "no learning", served, plain);
    add("The same", "the 1-thread profile", served, run({crowd, 8000, idle, false, true}));
    for (int part = 0; part < 4; ++part) run({crowd, 2000, resumed, true});
    add("Served what four runs of 2,000 learned", "one run of 8,000", run({crowd, 8000, resumed}),
        served);
  }

  void long_job() {
    const fs::path best = folder_ / "offline.json";
    if (!fs::exists(best)) search_offline(crowd, is_lean_, best);
    const fs::path profile = new_profile();
    run({crowd, 30'000, profile, true});
    const RunResult offline = run({crowd, 8000, best});
    add("8 threads, served what 30,000 events learned", "an offline search",
        run({crowd, 8000, profile}), offline);
    add("8 threads, served the offline search", "no learning", offline, run({crowd, 8000}));
  }

  void mixed_sizes() {
    const fs::path profile = new_profile();
    const RunResult plain = run({0, 10'000});
    for (int number = 1; number <= 3; ++number) {
      add(fmt::format("Sizes from 1e3 to 1e8, run {}", number), "no learning",
          run({0, 10'000, profile, true}), plain);
    }
  }

  /// Of the comparisons since the last call.
  std::string take_table() {
    std::vector<detail::Row> rows{{"case", "over", "whole job", "events and finalize", "seconds"}};
    for (const Comparison& row : std::exchange(rows_, {})) {
      rows.push_back(
          {row.name, row.baseline, spread(row.whole), spread(row.events), spread(row.seconds)});
    }
    return detail::format_table(rows);
  }

 private:
  struct Comparison {
    std::string name;
    std::string baseline;
    std::vector<double> whole{};
    std::vector<double> events{};
    std::vector<double> seconds{};
  };

  static std::string spread(std::vector<double> values) {
    std::ranges::sort(values);
    return fmt::format("{:.3f} ({:.3f} to {:.3f})", values[values.size() / 2], values.front(),
                       values.back());
  }

  fs::path new_profile() { return folder_ / fmt::format("{}.json", profiles_++); }

  RunResult run(RunSettings settings) {
    settings.events = std::max(1, static_cast<int>(settings.events * scale_));
    settings.shows_summary = is_verbose_;
    settings.is_lean = is_lean_;
    const RunResult result = run_job(settings);
    const std::pair work{settings.threads == 0, settings.events};
    if (checksums_.try_emplace(work, result.checksum).first->second != result.checksum)
      throw Error("two runs of the same events gave different results");
    return result;
  }

  void add(const std::string& name, const char* baseline, const RunResult& result,
           const RunResult& base) {
    auto row = std::ranges::find(rows_, name, &Comparison::name);
    if (row == rows_.end()) row = rows_.insert(row, {name, baseline});
    row->whole.push_back(result.whole_s / base.whole_s);
    row->events.push_back(result.events_s / base.events_s);
    row->seconds.push_back(result.events_s);
  }

  double scale_;
  bool is_lean_;
  bool is_verbose_;
  fs::path folder_ = fs::temp_directory_path() / ("launchfit-" + detail::unique_tag());
  int profiles_ = 0;
  std::map<std::pair<bool, int>, unsigned> checksums_;
  std::vector<Comparison> rows_;
};

int run(int count, char** words) {
  const std::map<std::string, void (Comparisons::*)()> cases{{"one", &Comparisons::one_thread},
                                                             {"eight", &Comparisons::eight_threads},
                                                             {"long", &Comparisons::long_job},
                                                             {"sizes", &Comparisons::mixed_sizes}};
  std::vector<std::string> names{"one", "eight", "long", "sizes"};
  int runs = 5;
  double scale = 1;
  CLI::App app{"Times whole jobs with and without learning. Exits 1 if a run fails or is wrong."};
  app.add_option("cases", names, "All of them by default")->check(CLI::IsMember(cases));
  app.add_option("--runs", runs, "Of each case")->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--scale", scale, "Multiplies every count of events")
      ->check(CLI::Range(0.001, 1000.0));
  bool is_lean = false;
  app.add_flag("--lean", is_lean, "Replace the kernel that has most to gain with an ordinary one");
  bool is_verbose = false;
  app.add_flag("-v,--verbose", is_verbose, "Show what each run learned, and keep the profiles");
  CLI11_PARSE(app, count, words);
  if (!has_gpu()) {
    fmt::print("there is no GPU\n");
    return no_gpu;
  }
  Comparisons comparisons{scale, is_lean, is_verbose};
  fmt::print("Wall time over a baseline's: the median of {} runs, and their range\n", runs);
  for (const std::string& name : names) {
    for (int repeat = 0; repeat < runs; ++repeat) (comparisons.*cases.at(name))();
    fmt::print("\n{}\n", comparisons.take_table());
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace
}  // namespace launchfit::job

int main(int count, char** words) try {
  return launchfit::job::run(count, words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
