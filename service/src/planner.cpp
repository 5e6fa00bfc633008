#include "service/src/planner.hpp"

#include <spdlog/fmt/fmt.h>

#include "service/src/declarations.hpp"

namespace launchfit::detail::inline service {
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

void check_memory(const Registration& kernel, int dynamic_memory) {
  if (dynamic_memory >= 0) [[likely]]
    return;
  throw ArgumentError(fmt::format("{}: dynamic_memory is {}; it must not be negative",
                                  kernel.key.describe(), dynamic_memory));
}

ResolvedLaunch::Learning learning_for(const std::vector<const AcceptedBand*>& bands,
                                      const Cell& cell) {
  if (cell.usage_start == unknown_usage) return ResolvedLaunch::Learning::None;
  if (bands.empty() || !bands.front()->is_final_for(cell)) return ResolvedLaunch::Learning::Search;
  return bands.front()->origin == Origin::Learned ? ResolvedLaunch::Learning::Check
                                                  : ResolvedLaunch::Learning::None;
}

void tell_survey(const Plan& plan, const Log& log) try {
  if (survey_folder().empty()) return;
  declare_to_survey({plan.symbol(), option_names_of(plan.kernel->key).back(), plan.kernel->limits});
} catch (const std::system_error& error) {
  log.warning(fmt::format("the survey cannot be told the limits of {} ({}); unset {}",
                          plan.kernel->key.describe(), error.code().message(),
                          survey_folder_variable));
}

}  // namespace

Launch Planner::estimate(const Registration& kernel, const Gpu& gpu, int usage,
                         const Request& request) {
  check_memory(kernel, request.dynamic_memory);
  const std::unique_ptr<ILoadedKernel> loaded = load(kernel, gpu);
  Warnings unheard{{}};
  const Plan plan = make_plan(kernel, gpu, *loaded, inputs_.catalog(), options_.learn, unheard);
  const LaunchRules rules{gpu.description, kernel, *loaded, request.dynamic_memory};
  const auto ignore = [](const AcceptedBand& /*band*/, const std::string& /*fault*/) {};
  return make_answer({&plan, cell(plan, usage, request.size)}, rules, ignore).launch(request);
}

Cell Planner::cell(const Plan& plan, int usage, const ProblemSize& size) const {
  Cell cell = plan.cell_at(usage);
  if (options_.learn || plan.goes_by_size()) cell.size_class = size_class_of(size);
  if (!options_.learn) return cell;
  return within_measured_band(cell, usage);
}

const ResolvedLaunch& Planner::answer(const Plan& plan, const Cell& cell, int dynamic_memory,
                                      const Launch* learned) {
  check_memory(*plan.kernel, dynamic_memory);
  const CachedAnswer::Key question{&plan, cell, memory_class(plan, dynamic_memory), learned};
  const CachedAnswer* const known = answers_.find(question);
  return (known != nullptr ? *known : add_answer(question, dynamic_memory)).answer;
}

std::set<const Plan*> Planner::used_plans() const {
  std::set<const Plan*> used;
  for (const CachedAnswer* cached : answers_.snapshot()) used.insert(&cached->answer.plan());
  return used;
}

const Plan* Planner::add_plan(const Registration& kernel, const Gpu& gpu,
                              std::optional<Deadline> deadline) {
  const std::unique_ptr<ILoadedKernel> loaded = load(kernel, gpu, deadline);
  if (loaded->is_estimate()) return nullptr;
  Warnings warnings{options_};
  const auto [kept, is_new] = plans_.keep_first(
      make_plan(kernel, gpu, *loaded, inputs_.catalog(), options_.learn, warnings));
  if (is_new) {
    warnings.write_to(log_);
    tell_survey(kept, log_);
  }
  if (options_.learn || kept.cell_at(0).usage_end < max_usage) gpus_.watch_usage(gpu);
  return &kept;
}

const CachedAnswer& Planner::add_answer(const CachedAnswer::Key& question, int dynamic_memory) {
  const Plan& plan = *question.plan;
  const auto refuse = [&](const AcceptedBand& band, const std::string& fault) {
    if (!options_.strict && !is_first_report(&band)) return;
    Warnings warnings{options_};
    warnings.problem(
        fmt::format("{}: refused for {} with {} bytes of dynamic memory: {}; make the band smaller",
                    band.match.place(), plan.kernel->key.describe(), dynamic_memory, fault));
    warnings.write_to(log_);
  };
  const std::unique_ptr<ILoadedKernel> loaded = load(*plan.kernel, *plan.gpu);
  const ResolvedLaunch answer =
      make_answer(question, {plan.gpu->description, *plan.kernel, *loaded, dynamic_memory}, refuse);
  const bool has_no_band = answer.fit().launch == answer.baseline().launch &&
                           answer.fit().launch.origin == Origin::Occupancy;
  if (has_no_band && options_.frozen && is_first_report(&plan)) report_frozen_without_band(plan);
  return answers_.keep_first({answer, question.memory_class, question.learned}).first;
}

ResolvedLaunch Planner::make_answer(const CachedAnswer::Key& question, const LaunchRules& rules,
                                    const Refuse& refuse) const {
  const auto& [plan, cell, memory, learned] = question;
  const bool learns = options_.learn && plan->kernel->may_be_learned;
  const Fit occupancy = (learns ? rules.for_learning() : rules).occupancy();
  const std::optional<LaunchConfiguration> own = rules.own_sizes(cell.size_class != any_size);
  const Fit baseline = own && !rules.fault(*own) ? rules.fit(*own, Origin::Program) : occupancy;
  const std::vector<const AcceptedBand*> bands = plan->bands_for(cell);
  const ResolvedLaunch plain{*plan,
                             {cell, options_.learn || plan->goes_by_size(),
                              learns ? learning_for(bands, cell) : ResolvedLaunch::Learning::None},
                             baseline,
                             {baseline, occupancy}};
  if (learned != nullptr && learned->origin == Origin::Occupancy) return plain;
  if (learned != nullptr && !rules.fault(*learned))
    return plain.with(rules.fit(*learned, learned->origin));

  for (const AcceptedBand* band : bands) {
    const Band& stored = *band->match.band;
    const Origin origin = origin_for(stored, band->origin, cell.usage_start, cell.size_class);
    const auto fault = rules.fault(band->sizes);
    if (!fault) {
      const int classes_up =
          stored.size_class == any_size ? 0 : cell.size_class - stored.size_class;
      return plain.with(rules.fit(rules.for_learning().resized(band->sizes, classes_up), origin));
    }
    // A learned band was never meant for more memory than its run asked for.
    if (rank(origin) >= rank(Origin::File) && origin != Origin::Learned) refuse(*band, *fault);
  }
  return plain;
}

void Planner::report_frozen_without_band(const Plan& plan) const {
  const int usage = plan.gpu->meter->usage();
  const std::string message =
      fmt::format("Frozen: {} has no band for usage {} on {}, so it gets the occupancy size",
                  plan.kernel->key.describe(), usage, describe(plan.gpu->description.key()));
  const auto unreachable = std::ranges::find_if(
      plan.bands, [&](const AcceptedBand& band) { return !band.match.band->covers(usage); });
  if (unreachable == plan.bands.end() || std::holds_alternative<int>(options_.usage)) {
    log_.info(message);
    return;
  }
  const Band& band = *unreachable->match.band;
  log_.warning(fmt::format("{}. It has one for {} to {}; set Usage to the percentage to serve",
                           message, band.usage_start, band.usage_end));
}

std::unique_ptr<ILoadedKernel> Planner::load(const Registration& kernel, const Gpu& gpu,
                                             std::optional<Deadline> deadline) {
  auto loaded = load_for(kernel, gpu, {kernel.limits.cooperative, deadline});
  if (!loaded->is_estimate() || !options_.frozen) return loaded;
  // An estimate could differ between ranks. It goes first, as each keeps a context current.
  loaded.reset();
  return load_for(kernel, gpu, {kernel.limits.cooperative, never});
}

void Planner::load_code(const Registration& kernel, const Gpu& gpu) {
  load_for(kernel, gpu, {.exact = true, .deadline = never});
}

std::unique_ptr<ILoadedKernel> Planner::load_for(const Registration& kernel, const Gpu& gpu,
                                                 const Demand& demand) {
  try {
    return platform_.load(gpu.ordinal, kernel.address, demand);
  } catch (const ForkError&) {
    throw;
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{}: {}", kernel.key.describe(), error.what()));
  }
}

bool Planner::is_first_report(const void* subject) {
  const std::lock_guard lock{table_mutex()};
  return reported_.insert(subject).second;
}

}  // namespace launchfit::detail::inline service
