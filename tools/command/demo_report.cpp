#include "tools/command/demo_report.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace launchfit::tools {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void print_kernels(const Json& kernels) {
  std::vector<Row> rows{{"tool", "index", "kernel", "grid", "block", "origin", "us per launch"}};
  for (const Json& kernel : kernels) {
    rows.push_back({kernel["tool"], kernel["index"].dump(), kernel["kernel"],
                    kernel["grid_x"].dump(), kernel["block_x"].dump(), kernel["origin"],
                    kernel.contains("time_us")
                        ? fmt::format("{:.1f}", kernel["time_us"].get<double>())
                        : "not run"});
  }
  print_table(rows);
  fmt::print("\n");
}

void print_run(const Json& report) {
  const Json& before = report["with_occupancy_sizes"];
  const double rate_before = before["events_per_second"];
  const double rate = report["events_per_second"];
  fmt::print("Clustering on {}, on {} thread(s)\n\n", report["device"].get<std::string>(),
             report["threads"].dump());
  fmt::print("With occupancy sizes: {:.0f} events per second\n", rate_before);
  print_kernels(before["kernels"]);
  if (report.contains("learning")) {
    fmt::print("Learning: {} events, in {:.1f} s\n\n", report["learning"]["events"].dump(),
               report["learning"]["seconds"].get<double>());
  }
  fmt::print("With the profile: {:.0f} events per second, or {:.2f}x\n", rate, rate / rate_before);
  print_kernels(report["kernels"]);
  fmt::print("Both ways, {} events match the CPU reference.\n", report["events"].dump());
}

}  // namespace

Json describe_kernels(const Service& service, const Crew::Timing* timing) {
  Json kernels = Json::array();
  for (const clustering::Step step : steps_in_use(service)) {
    const clustering::KernelInfo& kernel = clustering::kernels()[step];
    Launch launch = service.find_kernel(kernel.tool, kernel.index).lookup();
    if (timing != nullptr) {
      launch.grid_x = timing->seen[step].grid;
      launch.block_x = timing->seen[step].block;
    }
    Json item{{"tool", kernel.tool}, {"index", kernel.index}, {"kernel", kernel.name}};
    item.update(to_json(launch, launch.origin));
    if (timing != nullptr) item["time_us"] = median(timing->times_us[step]);
    kernels.push_back(std::move(item));
  }
  return kernels;
}

void print_demo_report(const Json& report) {
  if (report["launched"]) {
    print_run(report);
  } else {
    fmt::print(
        "Nothing was launched: {}.\nSizes planned for a described {}, from the compiler's "
        "report for sm_90:\n\n",
        report["reason"].get<std::string>(), report["device"].get<std::string>());
    print_kernels(report["kernels"]);
  }
  if (report.contains("saved_to")) {
    fmt::print("Saved in {}. Edit a size there and run again to see it served.\n",
               report["saved_to"].get<std::string>());
  }
}

}  // namespace launchfit::tools
