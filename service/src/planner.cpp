#include "service/src/planner.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::detail {
namespace {

/// Amounts of dynamic memory in one class take the same shared memory at every legal block, so they
/// share an answer. That bounds the cache for a client that asks for a new amount each time.
int memory_class(const Plan& plan, int dynamic_memory) {
  const KernelLimits& limits = plan.kernel->limits;
  const std::int64_t block_step_bytes =
      std::int64_t{limits.shared_bytes_per_thread} * limits.block_multiple;
  if (block_step_bytes % shared_granule_bytes != 0) return dynamic_memory;
  return static_cast<int>(divide_up(
      std::int64_t{plan.resources.static_shared_bytes} + dynamic_memory, shared_granule_bytes));
}

}  // namespace

const Plan& Planner::plan(const Registration& kernel, const Gpu& gpu) {
  const Plan* const known = plans_.find({&kernel, &gpu});
  return known != nullptr ? *known : add_plan(kernel, gpu);
}

Cell Planner::cell(const Plan& plan, int usage, const ProblemSize& size) const {
  Cell cell = plan.cell_at(usage);
  if (options_.learn || plan.has_sized_bands()) cell.size_class = size_class_of(size);
  if (!options_.learn) return cell;
  return within_measured_band(cell, usage);
}

const Answer& Planner::answer(const Plan& plan, const Cell& cell, int dynamic_memory,
                              const LaunchConfiguration* learned) {
  if (dynamic_memory < 0) [[unlikely]] {
    throw ArgumentError(fmt::format("{}: dynamic_memory is {}; it must not be negative",
                                    plan.kernel->key.describe(), dynamic_memory));
  }
  const CachedAnswer::Key question{&plan, cell, memory_class(plan, dynamic_memory),
                                   learned != nullptr};
  const CachedAnswer* const known = answers_.find(question);
  return (known != nullptr ? *known : add_answer(question, dynamic_memory, learned)).answer;
}

std::set<const Plan*> Planner::used_plans() const {
  std::set<const Plan*> used;
  for (const CachedAnswer* cached : answers_.snapshot()) used.insert(&cached->answer.plan());
  return used;
}

const Plan& Planner::add_plan(const Registration& kernel, const Gpu& gpu) {
  Warnings warnings{options_};
  const auto [kept, is_new] = plans_.keep_first(
      make_plan(kernel, gpu, *load(kernel, gpu), inputs_.catalog(), options_.learn, warnings));
  if (is_new) warnings.write_to(log_);
  if (options_.learn || kept.cell_at(0).usage_end < max_usage) gpus_.watch_usage(gpu);
  return kept;
}

const CachedAnswer& Planner::add_answer(const CachedAnswer::Key& question, int dynamic_memory,
                                        const LaunchConfiguration* learned) {
  const Plan& plan = *question.plan;
  const Cell& cell = question.cell;
  const std::unique_ptr<ILoadedKernel> loaded = load(*plan.kernel, *plan.gpu);
  const LaunchRules rules{plan.gpu->description, *plan.kernel, *loaded, dynamic_memory};
  const bool learns = options_.learn && plan.kernel->may_be_learned;
  const Fit occupancy = (learns ? rules.for_learning() : rules).occupancy();

  const std::vector<const AcceptedBand*> bands = plan.bands_for(cell);
  const std::optional<Fit> chosen = learned != nullptr && !rules.fault(*learned)
                                        ? rules.fit(*learned, Origin::Learned)
                                        : first_legal(bands, question, rules, dynamic_memory);
  if (!chosen && options_.frozen && is_news(&plan)) report_frozen_without_band(plan);
  const bool is_final = learned != nullptr || cell.usage_start == unknown_usage ||
                        (!bands.empty() && bands.front()->is_final_for(cell.size_class));
  const Answer answer{plan,
                      {cell, options_.learn || plan.has_sized_bands(), learns && !is_final},
                      chosen.value_or(occupancy),
                      occupancy};
  return answers_.keep_first({answer, question.memory_class, question.is_learned}).first;
}

std::optional<Fit> Planner::first_legal(const std::vector<const AcceptedBand*>& bands,
                                        const CachedAnswer::Key& question, const LaunchRules& rules,
                                        int dynamic_memory) {
  for (const AcceptedBand* band : bands) {
    const Origin origin = origin_for(*band->offer.band, band->origin, question.cell.size_class);
    const auto fault = rules.fault(band->sizes);
    if (!fault) return rules.fit(band->sizes, origin);
    // A learned band was never meant for more memory than its run asked for.
    const bool is_mistake = rank(origin) >= rank(Origin::File) && origin != Origin::Learned;
    if (!is_mistake || (!options_.strict && !is_news(band))) continue;
    Warnings warnings{options_};
    warnings.problem(fmt::format(
        "{}: refused for {} with {} bytes of dynamic memory: {}; make the band smaller",
        band->offer.place(), question.plan->kernel->key.describe(), dynamic_memory, *fault));
    warnings.write_to(log_);
  }
  return std::nullopt;
}

void Planner::report_frozen_without_band(const Plan& plan) const {
  const int usage = plan.gpu->meter->usage();
  const std::string message =
      fmt::format("Frozen: {} has no band for usage {} on {}, so it gets the occupancy size",
                  plan.kernel->key.describe(), usage, describe(plan.gpu->description.key()));
  const auto unreachable = std::ranges::find_if(
      plan.bands, [&](const AcceptedBand& band) { return !band.offer.band->covers(usage); });
  if (unreachable == plan.bands.end() || std::holds_alternative<int>(options_.usage)) {
    log_.info(message);
    return;
  }
  const Band& band = *unreachable->offer.band;
  log_.warning(fmt::format("{}. It has one for {} to {}; set Usage to the percentage to serve",
                           message, band.usage_start, band.usage_end));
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
