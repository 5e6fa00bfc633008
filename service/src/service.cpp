#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <launchfit/service.hpp>
#include "config/src/option_sources.hpp"
#include "profiles/src/save.hpp"
#include "service/src/dump.hpp"
#include "service/src/registry.hpp"

namespace launchfit {

using namespace detail;

namespace {

/// A worker may change folder after the service is made.
void anchor(std::filesystem::path& path) {
  std::error_code unknown_folder;
  const std::filesystem::path whole = std::filesystem::absolute(path, unknown_folder);
  if (!unknown_folder) path = whole;
}

Options settled(Options options) {
  if (options.use_environment) apply_environment(options);
  const int* const percent = std::get_if<int>(&options.usage);
  if (percent != nullptr && (*percent < 0 || *percent > max_usage)) {
    throw InputError(fmt::format("Usage is {}; it must be from 0 to {}", *percent, max_usage));
  }
  if (options.output_sizes && options.output_file.empty()) {
    throw InputError("OutputFile is empty; name a file, or set OutputSizes to false");
  }
  anchor(options.output_file);
  std::ranges::for_each(options.kernel_size_input, anchor);
  return options;
}

}  // namespace

struct Service::Parts {
  Parts(Options given, std::unique_ptr<IPlatform> given_platform)
      : options(settled(std::move(given))), platform(std::move(given_platform)) {}

  /// The plans of the kernels that can run on `gpu`. One that cannot may never be launched there,
  /// so it only goes to `left_out`; a look-up of it throws.
  template <typename Report>
  std::vector<const Plan*> plan_all(const Gpu& gpu, const Report& left_out) {
    std::vector<const Plan*> plans;
    for (const Registration* kernel : registry.all()) {
      try {
        plans.push_back(&planner.plan(*kernel, gpu));
      } catch (const Error& error) {
        left_out(error);
      }
    }
    return plans;
  }

  std::vector<const Plan*> plan_current_gpu() {
    return plan_all(gpus.get(current_device), [this](const Error& error) {
      if (dynamic_cast<const InputError*>(&error) != nullptr) throw;
      log.warning(error.what());
    });
  }

  const Options options;
  const std::unique_ptr<IPlatform> platform;
  const Log log{options};
  Inputs inputs{options, log};
  Gpus gpus{options, log, inputs, *platform};
  Planner planner{options, log, inputs, gpus, *platform};
  Registry registry{options, log, planner};
};

Service::Service(Options options) : Service(std::move(options), make_cuda_platform()) {}

Service::Service(Options options, std::unique_ptr<IPlatform> platform)
    : parts_(std::make_unique<Parts>(std::move(options), std::move(platform))) {
  watch_for_forks();
  const Options& settings = parts_->options;
  if (settings.frozen) return;
  if (settings.learn) parts_->log.warning("Learn has no effect: this release does not learn sizes");
  if (settings.usage == Usage{UsageSource::Nvml}) {
    parts_->log.warning("Usage: nvml reads as 0 in this release; set a fixed percentage instead");
  }
}

Service::~Service() = default;

void Service::initialize() { parts_->inputs.catalog(); }

void Service::initialize_CUDA() {
  const std::vector<const Plan*> plans = parts_->plan_current_gpu();
  if (!parts_->options.frozen) return;
  parts_->log.info(fmt::format("Frozen: the digest of {} kernels' sizes is {}", plans.size(),
                               digest_plans(plans, parts_->planner.usage())));
}

bool Service::finalize() {
  const Options& options = parts_->options;
  const Log& log = parts_->log;
  if (!options.output_sizes || options.frozen) return true;

  std::vector<const Plan*> plans;
  for (const Gpu* gpu : parts_->gpus.opened()) {
    const auto planned = parts_->plan_all(
        *gpu, [&](const Error& error) { log.info(fmt::format("not saved: {}", error.what())); });
    plans.insert(plans.end(), planned.begin(), planned.end());
  }
  if (plans.empty()) {
    log.info("nothing to save: this process sized no kernel on any GPU");
    return true;
  }
  try {
    const std::filesystem::path& file = options.output_file;
    save_or_set_aside(dump_plans(plans, parts_->planner.used_plans(), file), file);
    log.info(fmt::format("saved {} kernels' sizes in {}", plans.size(), file.string()));
    return true;
  } catch (const SaveError& error) {
    if (options.strict) throw;
    log.warning(error.what());
    return false;
  }
}

std::string Service::digest() const {
  return digest_plans(parts_->plan_current_gpu(), parts_->planner.usage());
}

KernelHandle Service::find_kernel(ToolName name, int index) const {
  const Kernel* const kernel = parts_->registry.find({name.view(), index});
  if (kernel == nullptr) parts_->registry.throw_unknown({name.view(), index});
  return KernelHandle{*kernel};
}

LaunchConfiguration Service::get_launch_configuration(ToolName name, int number,
                                                      int dynamic_memory) const {
  const Kernel* const kernel = parts_->registry.find({name.view(), number});
  if (kernel == nullptr) [[unlikely]] {
    parts_->registry.report_unknown({name.view(), number});
    return {};
  }
  return kernel->lookup({}, dynamic_memory, current_device);
}

bool Service::can_use_cooperative_groups() const {
  return !parts_->options.override_cooperative_groups &&
         parts_->gpus.get(current_device).description.cooperative_launch != 0;
}

bool Service::can_use_dynamic_parallelism() const {
  const DeviceDescription& device = parts_->gpus.get(current_device).description;
  return std::pair{device.major, device.minor} >= std::pair{3, 5};
}

bool Service::should_use_minimal_kernel_sizes() const {
  return parts_->options.use_minimal_kernel_sizes;
}

void Service::register_batch(const KernelBatch& batch) { parts_->registry.add(batch); }

}  // namespace launchfit
