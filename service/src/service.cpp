#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include <launchfit/service.hpp>
#include "config/src/option_sources.hpp"
#include "profiles/src/merge.hpp"
#include "profiles/src/profile_format.hpp"
#include "profiles/src/save.hpp"
#include "service/device/exit_guard.hpp"
#include "service/src/declarations.hpp"
#include "service/src/dump.hpp"
#include "service/src/registry.hpp"
#include "service/variants/store.hpp"
#include "support/text.hpp"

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
  if (std::isnan(options.learn_budget) || options.learn_budget < 0 || options.learn_budget > 100) {
    throw InputError(fmt::format("LearnBudget is {}; it must be a percentage from 0 to 100",
                                 options.learn_budget));
  }
  if (options.output_sizes && options.output_file.empty()) {
    throw InputError("OutputFile is empty; name a file, or set OutputSizes to false");
  }
  check_kernel_limits(options);
  // A survey needs CUPTI, and its pauses would spoil what is learned.
  if (options.frozen || !survey_folder().empty()) options.learn = false;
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
  std::vector<const Plan*> plan_all(const Gpu& gpu, Deadline deadline, const Report& left_out) {
    std::vector<const Plan*> plans;
    for (const Registration* kernel : registry.all()) {
      try {
        const Plan* const plan = planner.plan(*kernel, gpu, deadline);
        if (plan == nullptr)
          throw DeviceError(kernel->key.describe() + ": its code did not load in time");
        plans.push_back(plan);
      } catch (const Error& error) {
        left_out(error);
      }
    }
    return plans;
  }

  std::vector<const Plan*> plan_current_gpu() {
    return plan_all(gpus.get(current_device), never, [this](const Error& error) {
      if (dynamic_cast<const InputError*>(&error) != nullptr) throw;
      log.warning(error.what());
    });
  }

  std::string digest(std::span<const Plan* const> plans) {
    const Gpu& gpu = gpus.get(current_device);
    const std::string tuned = inputs.catalog().describe_variants(gpu.description.key(), gpu.alias);
    if (tuned.empty()) return digest_plans(plans);
    return stable_hash(fmt::format("{} {}\n{}", digest_plans(plans), gpu.meter->usage(), tuned));
  }

  const Options options;
  const std::unique_ptr<IPlatform> platform;
  const Log log{options};
  Inputs inputs{options, log};
  Gpus gpus{options, log, inputs, *platform};
  Planner planner{options, log, inputs, gpus, *platform};
  const std::unique_ptr<Learner> learner =
      options.learn ? std::make_unique<Learner>(options, log, planner, *platform) : nullptr;
  const Advisers advisers{planner, learner.get()};
  Registry registry{options, log, advisers};
  VariantStore variants{options, log, inputs, gpus, *platform};
  std::shared_ptr<const Profile> learned = std::make_shared<Profile>();  ///< Under `table_mutex()`.
};

Service::Service(Options options) : Service(std::move(options), make_cuda_platform()) {}

Service::Service(Options options, std::unique_ptr<IPlatform> platform)
    : parts_(std::make_unique<Parts>(std::move(options), std::move(platform))) {
  watch_for_forks();
  watch_for_exit();
}

Service::~Service() {
  // Its threads read the kernels, which are destroyed before it is.
  if (parts_->learner) parts_->learner->stop();
}

void Service::initialize() { parts_->inputs.catalog(); }

void Service::initialize_CUDA() {
  const std::vector<const Plan*> plans = parts_->plan_current_gpu();
  for (const Plan* plan : plans) parts_->planner.load_code(*plan->kernel, *plan->gpu);
  if (!parts_->options.frozen) return;
  parts_->log.info(fmt::format("Frozen: the digest of {} kernels' sizes is {}", plans.size(),
                               parts_->digest(plans)));
}

bool Service::finalize() {
  const Options& options = parts_->options;
  const Log& log = parts_->log;
  parts_->registry.report_unused_limits();
  Conclusion conclusion = parts_->learner ? parts_->learner->conclude() : Conclusion{};
  const std::vector<Outcome>& outcomes = conclusion.outcomes;
  if (!outcomes.empty()) log.report("what this run learned:\n" + summary_of(conclusion));
  const auto learned = std::make_shared<const Profile>(learned_profile(outcomes));
  if (!outcomes.empty()) {
    const std::lock_guard lock{table_mutex()};
    parts_->learned = learned;
  }
  if (!options.output_sizes || options.frozen) return true;

  // Other threads may still be launching, and may not stop until this returns.
  const Deadline deadline = Deadline::clock::now() + std::chrono::seconds{2};
  std::vector<const Plan*> plans;
  for (const Gpu* gpu : parts_->gpus.opened()) {
    const auto planned = parts_->plan_all(*gpu, deadline, [&](const Error& error) {
      log.info(fmt::format("not saved: {}", error.what()));
    });
    plans.insert(plans.end(), planned.begin(), planned.end());
  }
  if (plans.empty()) {
    log.info("nothing to save: this process sized no kernel on any GPU");
    return true;
  }
  try {
    const std::filesystem::path& file = options.output_file;
    Profile profile = dump_plans(plans, parts_->planner.used_plans(), options);
    if (!outcomes.empty()) merge_into(profile, *learned);
    save_or_set_aside(profile, file);
    if (parts_->learner) parts_->learner->save_progress(std::move(conclusion.progress));
    log.info(fmt::format("saved {} kernels' sizes in {}", plans.size(), file.string()));
    return true;
  } catch (const SaveError& error) {
    if (options.strict) throw;
    log.warning(error.what());
    return false;
  }
}

std::string Service::digest() const { return parts_->digest(parts_->plan_current_gpu()); }

std::string Service::profile() const {
  std::unique_lock lock{table_mutex()};
  const std::shared_ptr<const Profile> learned = parts_->learned;
  lock.unlock();
  Profile all;
  for (const Profile& part : {parts_->variants.saved_variants(), parts_->inputs.catalog().entries(),
                              parts_->variants.tuned_here(), *learned})
    merge_into(all, part);
  return format_profile(all);
}

std::optional<int> Service::usage() const {
  const Gpu& gpu = parts_->gpus.get(current_device);
  parts_->gpus.watch_usage(gpu);
  const int percent = gpu.meter->usage();
  return percent == unknown_usage ? std::nullopt : std::optional{percent};
}

void Service::set_usage(int percent) {
  if (percent < 0 || percent > max_usage) {
    throw ArgumentError(
        fmt::format("set_usage got {}; it must be from 0 to {}", percent, max_usage));
  }
  if (!parts_->options.frozen) parts_->gpus.get(current_device).meter->fix(percent);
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
  return kernel->configuration(dynamic_memory);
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

KernelHandle Service::find_or_register(const KernelFunction& kernel) const {
  return KernelHandle{parts_->registry.find_or_add(kernel)};
}

std::optional<Variant> Service::serve_variant(const VariantRequest& request) const {
  return parts_->variants.serve(request);
}

IVariantStore* Service::variant_store() const { return &parts_->variants; }

}  // namespace launchfit
