#include "service/src/planner.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::detail {
namespace {

int fixed_usage(const Usage& usage) {
  const int* const percent = std::get_if<int>(&usage);
  return percent == nullptr ? 0 : *percent;
}

/// Amounts of dynamic memory in one class take the same shared memory at every legal block, so they
/// share an answer. That bounds the cache for a client that asks for a new amount each time.
std::int64_t memory_class(const Plan& plan, int dynamic_memory) {
  const KernelLimits& limits = plan.kernel->limits;
  const std::int64_t block_step_bytes =
      std::int64_t{limits.shared_bytes_per_thread} * limits.block_multiple;
  if (block_step_bytes % shared_granule_bytes != 0) return dynamic_memory;
  return divide_up(std::int64_t{plan.resources.static_shared_bytes} + dynamic_memory,
                   shared_granule_bytes);
}

}  // namespace

Planner::Planner(const Options& options, const Log& log, Inputs& inputs, Gpus& gpus,
                 IPlatform& platform)
    : options_(options),
      log_(log),
      inputs_(inputs),
      gpus_(gpus),
      platform_(platform),
      usage_(fixed_usage(options.usage)) {}

const Plan& Planner::plan(const Registration& kernel, const Gpu& gpu) {
  const Plan* const known = plans_.find({&kernel, &gpu});
  return known != nullptr ? *known : add_plan(kernel, gpu);
}

const Answer& Planner::answer(const Registration& kernel, const Gpu& gpu, int dynamic_memory) {
  if (dynamic_memory < 0) [[unlikely]] {
    throw ArgumentError(fmt::format("{}: dynamic_memory is {}; it must not be negative",
                                    kernel.key.describe(), dynamic_memory));
  }
  const Plan& kernel_plan = plan(kernel, gpu);
  const CachedAnswer::Key question{&kernel_plan, memory_class(kernel_plan, dynamic_memory)};
  const CachedAnswer* const known = answers_.find(question);
  return (known != nullptr ? *known : add_answer(question, dynamic_memory)).answer;
}

std::set<const Plan*> Planner::used_plans() const {
  std::set<const Plan*> used;
  for (const CachedAnswer* cached : answers_.snapshot()) used.insert(cached->question.plan);
  return used;
}

const Plan& Planner::add_plan(const Registration& kernel, const Gpu& gpu) {
  Warnings warnings{options_};
  const auto [kept, is_new] =
      plans_.keep_first(make_plan(kernel, gpu, *load(kernel, gpu), inputs_.catalog(), warnings));
  if (is_new) warnings.write_to(log_);
  return kept;
}

const CachedAnswer& Planner::add_answer(const CachedAnswer::Key& question, int dynamic_memory) {
  const Plan& plan = *question.plan;
  const Registration& kernel = *plan.kernel;
  const std::unique_ptr<ILoadedKernel> loaded = load(kernel, *plan.gpu);
  const LaunchRules rules{plan.gpu->description, kernel, *loaded, dynamic_memory};
  const Fit occupancy = rules.occupancy();

  Warnings warnings{options_};
  std::optional<Fit> from_band;
  for (const AcceptedBand& band : plan.bands) {
    if (from_band || !band.offer.band->covers(usage_)) continue;
    const auto fault = rules.fault(band.sizes);
    if (!fault) {
      from_band = rules.fit(band.sizes, band.origin);
    } else if (rank(band.origin) >= rank(Origin::File) && (options_.strict || is_news(&band))) {
      warnings.problem(
          fmt::format("{}: refused for {} with {} bytes of dynamic memory: {}; make "
                      "the band smaller",
                      band.offer.place(), kernel.key.describe(), dynamic_memory, *fault));
    }
  }
  if (!from_band && options_.frozen && is_news(&plan)) {
    log_.info(
        fmt::format("Frozen: {} has no band for usage {} on {}, so it gets the occupancy size",
                    kernel.key.describe(), usage_, describe(plan.gpu->description.key())));
  }
  warnings.write_to(log_);
  const Answer answer{plan.gpu->description, kernel, plan.resources, from_band.value_or(occupancy),
                      occupancy};
  return answers_.keep_first({answer, question}).first;
}

std::unique_ptr<ILoadedKernel> Planner::load(const Registration& kernel, const Gpu& gpu) {
  try {
    return platform_.load(gpu.ordinal, kernel.address);
  } catch (const ForkError&) {
    throw;
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{}: {}", kernel.key.describe(), error.what()));
  }
}

bool Planner::is_news(const void* subject) {
  const std::lock_guard lock{table_mutex()};
  return reported_.insert(subject).second;
}

}  // namespace launchfit::detail
