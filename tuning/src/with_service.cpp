#include "tuning/src/with_service.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "profiles/src/variants.hpp"
#include "service/src/cell.hpp"
#include "service/variants/store.hpp"
#include "tuning/space/model.hpp"
#include "tuning/src/candidates.hpp"
#include "tuning/src/result_text.hpp"
#include "tuning/src/session.hpp"

namespace launchfit::detail {
namespace {

constexpr std::size_t most_hints = 4;
constexpr std::size_t most_defaults_tried = 1000;

IVariantStore& store_of(const IKernelSizeOptimizer& service) {
  IVariantStore* const store = StoreAccess::of(service);
  if (store == nullptr)
    throw ArgumentError("this optimizer keeps no tuned variants; pass a launchfit::Service");
  return *store;
}

/// One task's dealings with a service's profiles.
class Keeper {
 public:
  Keeper(ILab& lab, const IKernelSizeOptimizer& service, const Task& task,
         const CallerRuntime& runtime)
      : lab_(lab), task_(task), store_(store_of(service)), target_(store_.target(runtime)) {
    check_variant_key(task.problem.name, task.problem.index, task.problem.size);
    if (const int streams = task.timing.streams; streams > 1) {
      band_ =
          within_measured_band({}, static_cast<int>(std::lround(max_usage * (1 - 1.0 / streams))));
    }
  }

  Variant serve_or_tune() {
    if (std::optional<Variant> known = near_enough()) return *std::move(known);
    if (task_.is_fully_pinned()) return tune().best().variant;
    if (store_.options().frozen) return without_tuning("the service is Frozen");
    if (lab_.is_capturing(task_.problem.stream))
      return without_tuning("its stream is capturing a graph");

    const std::lock_guard lock{store_.tuning_mutex()};
    store_.read_output();
    if (std::optional<Variant> known = near_enough()) return *std::move(known);
    TuningResult result;
    try {
      result = tune();
    } catch (const NoRoomToTune& error) {
      return without_tuning(error.what());
    }
    if (result.stop_reason == StopReason::DeviceLost) {
      const auto is_culprit = [](const Trial& trial) {
        return trial.message.ends_with(loss_of_device);
      };
      throw DeviceError(fmt::format(
          "{}: {}. {}", task_.title(), describe(*std::ranges::find_if(result.trials, is_culprit)),
          result.winner ? "The best before it is kept; run again" : "Rule it out, and run again"));
    }
    if (!result.winner) throw TuningError(fmt::format("{}: {}", task_.title(), result.summary()));
    return near_enough().value_or(result.best().variant);
  }

  TuningResult tune() {
    const Options& served = store_.options();
    const Log log{{.log_level = served.log_level,
                   .log_sink = task_.options.log_sink ? task_.options.log_sink : served.log_sink}};
    const std::lock_guard lock{store_.tuning_mutex()};
    const TuningResult result = run_session(task_, {lab_, target_, log}, hints());
    if (!result.winner || result.stop_reason == StopReason::Pinned) return result;
    if (!task_.logs_trials) log.info(fmt::format("{}: {}", task_.title(), result.summary()));
    if (!served.frozen) store_.keep(task_.problem.name, record_of(result));
    return result;
  }

 private:
  [[nodiscard]] VariantOffers offers(bool of_any_gpu = false) const {
    return store_.offers(
        {task_.problem.name, task_.problem.index, task_.problem.size, true, of_any_gpu});
  }

  /// Nothing unless it was tuned for this very problem and build, and is legal at this size. The
  /// sizes come from the program, and not from the file.
  [[nodiscard]] std::optional<Variant> usable(const VariantOffer& offer, int usage) const {
    const TunedVariant& kept = *offer.variant;
    const bool is_users = kept.origin == Origin::Pinned || kept.fingerprint.empty();
    const std::optional<Point> point = task_.space.model().point_of(kept.parameters);
    if (kept.pins != task_.space.model().pins || (!is_users && kept.fingerprint != fingerprint_))
      return std::nullopt;
    const Origin origin = offer.origin_for(task_.problem.size, usage);
    Variant variant{point ? task_.space.model().parameters_of(*point) : Parameters{}};
    const FittedGeometry fitted =
        point ? fit_geometry(task_.geometry_of(variant.parameters), task_.problem.size, target_)
              : FittedGeometry{.fault = "its parameters are not in the space"};
    const bool can_compare =
        !is_users && !offer.from_alias && !kept.resources.empty() && !fitted.resources.empty();
    if (can_compare && kept.resources != fitted.resources) return std::nullopt;
    if (fitted.fault && origin != Origin::Borrowed) {
      store_.report(
          offer.place(),
          fmt::format("{}: not served: {}; correct or delete it", offer.place(), *fitted.fault),
          true);
    }
    if (fitted.fault) return std::nullopt;
    variant.launch = fitted.launch;
    variant.launch.origin = origin;
    return variant;
  }

  [[nodiscard]] bool is_near(const TunedVariant& kept) const {
    return same_size(kept.size, task_.problem.size) ||
           std::ranges::max(size_ratios(kept.size, task_.problem.size)) <
               task_.options.borrow_within;
  }

  [[nodiscard]] bool is_in_band(const TunedVariant& kept) const {
    return kept.usage_start == band_.usage_start && kept.usage_end == band_.usage_end;
  }

  /// The best for the present usage, provided that this task's own band needs no tuning.
  [[nodiscard]] std::optional<Variant> near_enough() const {
    const VariantOffers found = offers();
    std::optional<Variant> best;
    for (const VariantOffer& offer : found.ranked) {
      const bool settles = is_in_band(*offer.variant) || offer.variant->origin != Origin::Tuned;
      if (!is_near(*offer.variant) || (best && !settles)) continue;
      std::optional<Variant> variant = usable(offer, found.usage);
      if (!variant) continue;
      if (!best) best = std::move(variant);
      if (settles) return best;
    }
    return std::nullopt;
  }

  [[nodiscard]] Variant without_tuning(std::string_view cause) const {
    const VariantOffers found = offers();
    for (const VariantOffer& offer : found.ranked) {
      if (std::optional<Variant> variant = usable(offer, found.usage)) return *std::move(variant);
    }
    store_.report(task_.title(),
                  fmt::format("{} gets its default configuration, unchecked and untuned, since {}",
                              task_.title(), cause),
                  false);
    for (const std::size_t count : {std::size_t{1}, most_defaults_tried}) {
      for (Parameters& parameters : task_.space.list(count)) {
        const Trial trial = sized_trial(task_, target_, std::move(parameters));
        if (trial.status != TrialStatus::Illegal) return trial.variant;
      }
    }
    throw LaunchLimitError(
        fmt::format("{} cannot be tuned, since {}, and none of its first configurations is legal; "
                    "put a safe one first",
                    task_.title(), cause));
  }

  /// Stale winners, and those of other sizes and GPUs, are good places to start.
  [[nodiscard]] std::vector<History> hints() const {
    const VariantOffers found = offers(/*of_any_gpu=*/true);
    std::vector<History> hints;
    for (const VariantOffer& offer : found.ranked) {
      const Parameters& parameters = offer.variant->parameters;
      const bool is_known = std::ranges::any_of(
          hints, [&](const History& hint) { return hint.front().parameters == parameters; });
      if (!is_known && hints.size() < most_hints)
        hints.push_back({{parameters, offer.variant->time_us.value_or(1)}});
    }
    return hints;
  }

  [[nodiscard]] TunedVariant record_of(const TuningResult& result) const {
    const Trial& best = result.best();
    TunedVariant record{.index = task_.problem.index,
                        .size = task_.problem.size,
                        .usage_start = band_.usage_start,
                        .usage_end = band_.usage_end,
                        .pins = task_.space.model().pins,
                        .parameters = best.variant.parameters,
                        .geometry = task_.geometry_of(best.variant.parameters),
                        .origin = Origin::Tuned,
                        .stamped = true,
                        .time_us = best.time_us,
                        .error = best.error,
                        .fingerprint = fingerprint_};
    if (result.stop_reason != StopReason::DeviceLost) {
      record.resources = fit_geometry(record.geometry, record.size, target_).resources;
      const VariantOffers found = offers();
      record.supersedes = std::ranges::any_of(found.ranked, [&](const VariantOffer& offer) {
        return !offer.from_alias && slot_of(*offer.variant) == slot_of(record) &&
               !usable(offer, found.usage);
      });
    }
    if (record.geometry) record.geometry->kernel = {};
    return record;
  }

  ILab& lab_;
  const Task& task_;
  IVariantStore& store_;
  const Target target_;
  const std::string fingerprint_ = task_.fingerprint();
  Cell band_{};
};

}  // namespace

TuningResult tune_in(ILab& lab, const IKernelSizeOptimizer& service, const TuningProblem& problem,
                     const TuningOptions& options, const CallerRuntime& runtime) {
  return Keeper{lab, service, Task{problem, options}, runtime}.tune();
}

Variant serve_or_tune_in(ILab& lab, const IKernelSizeOptimizer& service,
                         const TuningProblem& problem, const TuningOptions& options,
                         const CallerRuntime& runtime) {
  return Keeper{lab, service, Task{problem, options}, runtime}.serve_or_tune();
}

}  // namespace launchfit::detail
