#include "tools/demo/demo.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include <launchfit/service.hpp>
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {
namespace {

struct Target {
  std::unique_ptr<detail::IPlatform> platform;
  std::optional<std::string> why_not_launching;
};

Target choose_target(const DemoArguments& arguments) {
  if (!arguments.description.empty()) {
    return {plan_clustering_on(detail::read_device_description(arguments.description)),
            "a device description was given"};
  }
  try {
    auto cuda = detail::make_cuda_platform();
    cuda->device_count();
    return {std::move(cuda), std::nullopt};
  } catch (const DeviceError& error) {
    return {plan_clustering_on(detail::described_h100()), error.what()};
  }
}

Options demo_options(const DemoArguments& arguments) {
  Options options = load_options(arguments.config);
  if (!arguments.output.empty()) options.output_file = arguments.output;
  // So that one run serves what the last one saved, edits included.
  std::error_code unknown;
  if (options.kernel_size_input.empty() && is_regular_file(options.output_file, unknown)) {
    options.kernel_size_input = {options.output_file};
  }
  return options;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The kernels that an event takes. After a run their sizes are those that the GPU saw.
Json describe_kernels(const Service& service, const std::optional<DemoRun>& run) {
  const auto unused =
      service.can_use_cooperative_groups() ? clustering::GrowOnce : clustering::GrowCooperatively;
  Json kernels = Json::array();
  for (std::size_t step = 0; step < clustering::StepCount; ++step) {
    if (step == unused) continue;
    const clustering::KernelInfo& kernel = clustering::kernels()[step];
    Launch launch = service.find_kernel(kernel.tool, kernel.index).lookup();
    if (run) {
      launch.grid_x = run->seen[step].grid;
      launch.block_x = run->seen[step].block;
    }
    Json item{{"tool", kernel.tool}, {"index", kernel.index}, {"kernel", kernel.name}};
    item.update(to_json(launch, launch.origin));
    if (run) item["time_us"] = median(run->times_us[step]);
    kernels.push_back(std::move(item));
  }
  return kernels;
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
}

void print_report(const Json& report) {
  const std::string device = report["device"];
  if (report["launched"]) {
    fmt::print("Clustering on {}\n\n", device);
  } else {
    fmt::print(
        "Nothing was launched: {}.\nSizes planned for a described {}, from the compiler's "
        "report for sm_90:\n\n",
        report["reason"].get<std::string>(), device);
  }
  print_kernels(report["kernels"]);
  fmt::print("\n");
  if (report.value("matches_reference", false)) {
    fmt::print("{} events on {} thread(s) match the CPU reference: {:.0f} events per second.\n",
               report["events"].dump(), report["threads"].dump(),
               report["events_per_second"].get<double>());
  }
  if (report.contains("saved_to")) {
    fmt::print("Saved in {}. Edit a size there and run again to see it served.\n",
               report["saved_to"].get<std::string>());
  }
}

}  // namespace

ExitStatus demo(const DemoArguments& arguments) {
  const Options options = demo_options(arguments);
  auto [platform, why_not_launching] = choose_target(arguments);
  Json report{{"device", platform->describe(0).name}, {"launched", !why_not_launching}};

  const clustering::Calorimeter calorimeter = clustering::make_calorimeter();
  Service service{options, std::move(platform)};
  service.initialize();
  clustering::register_kernels(service, calorimeter);
  service.initialize_CUDA();

  std::optional<DemoRun> run;
  if (why_not_launching) {
    report["reason"] = *why_not_launching;
  } else {
    run = run_clustering(service, calorimeter, arguments.events, arguments.threads);
    report.update({{"events", arguments.events},
                   {"threads", arguments.threads},
                   {"matches_reference", !run->mismatch}});
    if (!run->mismatch) report["events_per_second"] = run->events_per_second;
  }
  report["kernels"] = describe_kernels(service, run);
  report["digest"] = service.digest();
  const bool saved = service.finalize();
  if (saved && options.output_sizes && !options.frozen) {
    report["saved_to"] = options.output_file.string();
  }

  arguments.json ? print_json(report) : print_report(report);
  if (run && run->mismatch)
    throw Error("the GPU differs from the CPU reference: " + *run->mismatch);
  return saved ? Done : No;
}

}  // namespace launchfit::tools
