#include "tools/demo/demo.hpp"

#include <algorithm>
#include <chrono>

#include <launchfit/service.hpp>
#include "profiles/src/profile.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/demo_report.hpp"

namespace launchfit::tools {
namespace {

struct Target {
  std::unique_ptr<IPlatform> platform;
  std::optional<std::string> why_not_launching;
};

Target choose_target(const DemoArguments& arguments) {
  if (!arguments.description.empty()) {
    return {plan_clustering_on(read_device_description(arguments.description)),
            "a device description was given"};
  }
  try {
    auto cuda = make_cuda_platform();
    cuda->device_count();
    return {std::move(cuda), std::nullopt};
  } catch (const DeviceError& error) {
    return {plan_clustering_on(described_h100()), error.what()};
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

bool serves_an_edit(Service& service) {
  for (int usage = 0; usage <= max_usage; ++usage) {
    service.set_usage(usage);
    for (const clustering::KernelInfo& kernel : clustering::kernels()) {
      if (service.find_kernel(kernel.tool, kernel.index).best().origin == Origin::File) return true;
    }
  }
  return false;
}

class Demo {
 public:
  explicit Demo(const DemoArguments& arguments)
      : arguments_(arguments), options_(demo_options(arguments)) {}

  /// Sizes the kernels for a device that is only described.
  void plan(std::unique_ptr<IPlatform> platform) {
    Options serving = options_;
    serving.learn = false;
    const std::unique_ptr<Service> service = start(serving, std::move(platform));
    report["kernels"] = describe_kernels(*service, nullptr);
    finish(*service);
  }

  /// Occupancy sizes, then learning, then the profile.
  void run() {
    samples_ = make_samples(calorimeter_, arguments_.events);
    report.update({{"events", arguments_.events}, {"threads", arguments_.threads}});
    const Json before =
        measure(*start({.override_cooperative_groups = options_.override_cooperative_groups,
                        .frozen = true,
                        .use_environment = false}));
    Options serving = options_;
    serving.learn = false;
    if (should_learn()) {
      learn();
      std::vector<std::filesystem::path>& inputs = serving.kernel_size_input;
      if (std::ranges::find(inputs, serving.output_file) == inputs.end())
        inputs.push_back(serving.output_file);
    }
    const std::unique_ptr<Service> service = start(serving);
    report.update(measure(*service));
    report["with_occupancy_sizes"] = before;
    report["matches_reference"] = true;
    finish(*service);
  }

  Json report;
  bool saved = true;

 private:
  [[nodiscard]] std::unique_ptr<Service> start(
      const Options& options, std::unique_ptr<IPlatform> platform = make_cuda_platform()) const {
    auto service = std::make_unique<Service>(options, std::move(platform));
    clustering::register_kernels(*service, calorimeter_);
    service->initialize_CUDA();
    return service;
  }

  /// Unless it is asked for, learning leaves the demo to show sizes that someone has edited.
  [[nodiscard]] bool should_learn() const {
    if (arguments_.no_learn || options_.frozen || !options_.output_sizes) return false;
    Options quiet = options_;
    quiet.log_level = LogLevel::Off;
    return options_.learn || !serves_an_edit(*start(quiet));
  }

  void learn() {
    Options learning = options_;
    learning.learn = true;
    learning.learn_budget = 100;  // This run is only for learning, and waits for every kernel.
    const std::unique_ptr<Service> service = start(learning);
    Crew crew{*service, calorimeter_, samples_, arguments_.threads};
    const auto begun = std::chrono::steady_clock::now();
    const std::int64_t events =
        crew.learn(std::int64_t{100} * arguments_.events * arguments_.threads);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begun;
    report["learning"] = {{"events", events}, {"seconds", elapsed.count()}};
    saved = service->finalize();
  }

  Json measure(Service& service) const {
    Crew crew{service, calorimeter_, samples_, arguments_.threads};
    crew.check(arguments_.events);
    const double rate = crew.events_per_second(arguments_.events);
    const Crew::Timing timing = crew.time_kernels();
    return {{"events_per_second", rate}, {"kernels", describe_kernels(service, &timing)}};
  }

  void finish(Service& service) {
    report["digest"] = service.digest();
    saved = saved && service.finalize();
    if (saved && options_.output_sizes && !options_.frozen)
      report["saved_to"] = options_.output_file.string();
  }

  const DemoArguments& arguments_;
  const Options options_;
  const clustering::Calorimeter calorimeter_ = clustering::make_calorimeter();
  std::vector<Sample> samples_;
};

}  // namespace

ExitStatus demo(const DemoArguments& arguments) {
  Demo demo{arguments};
  auto [platform, why_not_launching] = choose_target(arguments);
  demo.report = {{"device", platform->describe(0).name}, {"launched", !why_not_launching}};
  if (why_not_launching) {
    demo.report["reason"] = *why_not_launching;
    demo.plan(std::move(platform));
  } else {
    demo.run();
  }
  arguments.json ? print_json(demo.report) : print_demo_report(demo.report);
  return demo.saved ? Done : No;
}

}  // namespace launchfit::tools
