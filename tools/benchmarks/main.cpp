#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "tools/benchmarks/benchmarks.hpp"
#include "tools/demo/demo.hpp"

namespace launchfit::benchmarks {
namespace {

std::unique_ptr<detail::IPlatform> make_platform(std::string* name = nullptr) {
  auto platform = detail::make_cuda_platform();
  std::string kind = "real";
  try {
    platform->device_count();
  } catch (const DeviceError&) {
    platform = tools::plan_clustering_on(detail::described_h100());
    kind = "described";
  }
  if (name != nullptr) *name = fmt::format("a {} {}", kind, platform->describe(0).name);
  return platform;
}

/// Keeps each repetition's counters, and prints ratios of their medians at the end.
class RatioReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      for (const auto& [counter, value] : run.counters) {
        values_[{run.run_name.function_name, counter}].push_back(value);
      }
    }
  }

  void print(const Ratio& ratio) {
    const double measured = median(ratio.measured, ratio.counter);
    const double baseline = ratio.baseline.empty() ? 1 : median(ratio.baseline, ratio.counter);
    if (measured == 0 || baseline == 0) return;
    const std::string against = ratio.baseline.empty() ? ""
                                                       : fmt::format("/ {:<10.4g} = {:.2f}x",
                                                                     baseline, measured / baseline);
    fmt::print("{:<54} {:>10.4g} {:<5} {:<24} {}\n", ratio.title, measured, ratio.counter, against,
               ratio.target);
  }

 private:
  /// 0 if the benchmark was filtered out.
  double median(const std::string& name, const std::string& counter) {
    std::vector<double>& values = values_[{name, counter}];
    std::ranges::sort(values);
    return values.empty() ? 0 : values[values.size() / 2];
  }

  std::map<std::pair<std::string, std::string>, std::vector<double>> values_;
};

}  // namespace

std::string device_name() { return make_platform()->describe(0).name; }

std::unique_ptr<Service> make_service(Options options) {
  options.use_environment = false;
  return std::make_unique<Service>(std::move(options), make_platform());
}

}  // namespace launchfit::benchmarks

int main(int argc, char** argv) try {
  using namespace launchfit::benchmarks;
  // Defaults come first, so that the user's flags override them.
  std::string repetitions = "--benchmark_repetitions=9";
  std::string interleaving = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments{argv[0], repetitions.data(), interleaving.data()};
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  std::vector<Ratio> ratios = add_lookup_benchmarks();
  std::ranges::copy(add_scale_benchmarks(), std::back_inserter(ratios));
  RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);

  std::string device;
  make_platform(&device);
  fmt::print("Medians of host costs, serving {}\n", device);
  for (const Ratio& ratio : ratios) reporter.print(ratio);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
