#include "tuning/src/with_service.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "profiles/src/variants.hpp"
#include "service/src/cell.hpp"
#include "service/variants/store.hpp"
#include "tuning/model/prediction.hpp"
#include "tuning/space/model.hpp"
#include "tuning/src/in_process_tuning.hpp"
#include "tuning/src/log_observer.hpp"
#include "tuning/src/result_text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t most_hints = 4;
constexpr std::size_t most_neighbours_asked = 5;
constexpr std::size_t most_defaults_tried = 1000;

/// Finds one task's variant in a service's profiles, or tunes it and saves it there.
class VariantResolver {
 public:
  VariantResolver(IBackendFactory& backends, const IKernelSizeOptimizer& service, const Task& task,
                  const CallerRuntime& runtime)
      : backends_(backends),
        task_(task),
        store_(store_of(service)),
        target_(store_.target(runtime)) {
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
    if (backends_.is_capturing(task_.problem.stream))
      return without_tuning("its stream is capturing a graph");

    const std::lock_guard lock{store_.tuning_mutex()};
    store_.read_output();
    if (std::optional<Variant> known = near_enough()) return *std::move(known);
    TuningResult result;
    try {
      result = tune();
    } catch (const NoRoomToTune& error) {
      return without_tuning(error.what());
    } catch (const std::bad_alloc&) {
      return without_tuning("there is too little memory to tune it");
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

  Variant serve_or_predict() {
    if (std::optional<Variant> known = stored_for_this_size()) return *std::move(known);
    if (task_.is_fully_pinned()) return tune().best().variant;
    for (const Parameters& guess :
         most_alike(task_.space, task_.options.search.ranking, neighbours(), most_defaults_tried)) {
      Candidate candidate = sized_candidate(task_, target_, guess);
      candidate.variant.launch.origin = Origin::Borrowed;
      if (!candidate.trial.has_failed()) return candidate.variant;
    }
    return first_legal("it has no tuned size nearby");
  }

  TuningResult tune() {
    const Options& served = store_.options();
    LogObserver log{{.log_level = served.log_level,
                     .log_sink = task_.options.log_sink ? task_.options.log_sink : served.log_sink},
                    task_.title(),
                    task_.logs_trials};
    const std::lock_guard lock{store_.tuning_mutex()};
    const Predecessor before = predecessor();
    auto [result, engine, winner] =
        tune_in_process(task_, {backends_, target_, log, hints()}, empty_record());
    log.on_end(result);
    if (!winner || served.frozen) return result;
    winner->supersedes = before.exists;
    if (before.usable && outlasts(*before.usable, engine->results(), *winner)) {
      log.warn(
          fmt::format("{}: not saved, since this search did not beat the stored {}; to replace "
                      "that anyway, delete it",
                      task_.title(), before.usable->parameters.text()));
    } else {
      store_.keep(task_.problem.name, *winner);
    }
    return result;
  }

 private:
  /// What the profiles hold for this very size, band and pins.
  struct Predecessor {
    bool exists = false;
    std::optional<TunedVariant> usable{};
  };

  [[nodiscard]] Predecessor predecessor() const {
    const TunedVariant slot = empty_record();
    const VariantMatches found = matches();
    std::optional<std::string> stale;
    for (const VariantMatch& match : found.ranked) {
      if (match.from_alias || slot_of(*match.variant) != slot_of(slot)) continue;
      if (usable(match, found.usage)) return {true, *match.variant};
      stale = match.place();
    }
    if (stale) {
      store_.report(*stale,
                    fmt::format("{}: stale, so it is tuned again. If {} stands for two problems, "
                                "give each its own index",
                                *stale, task_.title()),
                    false);
    }
    return {stale.has_value()};
  }

  static bool outlasts(const TunedVariant& stored, const ResultTable& results,
                       const TunedVariant& fresh) {
    StoredWinner known = StoredWinner::Comparable;
    if (const TrialRecord* const again = results.find(stored.parameters))
      known = again->has_failed() ? StoredWinner::Unusable : StoredWinner::Retimed;
    const Replacement decision = decide_replacement(stored, known, fresh);
    return decision == Replacement::KeepFaster || decision == Replacement::KeepFinished;
  }

  [[nodiscard]] VariantMatches matches(bool of_any_gpu = false) const {
    return store_.matches(
        {task_.problem.name, task_.problem.index, task_.problem.size, true, of_any_gpu});
  }

  static bool is_users(const TunedVariant& kept) {
    return kept.origin == Origin::Pinned || kept.fingerprint.empty();
  }

  [[nodiscard]] bool is_for_this_problem(const TunedVariant& kept) const {
    return kept.pins == task_.space.model().pins &&
           (is_users(kept) || kept.fingerprint == fingerprint_);
  }

  /// Nothing unless it was tuned for this very problem and build, and is legal at this size. The
  /// sizes come from the program, and not from the file.
  [[nodiscard]] std::optional<Variant> usable(const VariantMatch& match, int usage) const {
    const TunedVariant& kept = *match.variant;
    if (!is_for_this_problem(kept)) return std::nullopt;
    const std::optional<Point> point = task_.space.model().point_of(kept.parameters);
    const Origin origin = match.origin_for(task_.problem.size, usage);
    Variant variant{point ? task_.space.model().parameters_of(*point) : Parameters{}};
    TunedVariant today = kept;
    if (point) today.geometry = task_.geometry_of(variant.parameters);
    const FittedGeometry fitted =
        point ? fit_geometry(today.geometry, task_.problem.size, target_)
              : FittedGeometry{.fault = "its parameters are not in the space"};
    if (point && kept.stamped && !is_users(kept) && !match.from_alias) {
      const bool is_rebuilt = !fitted.resources.empty() && kept.resources != fitted.resources;
      const bool is_reshaped =
          same_size(kept.size, task_.problem.size) && stamp_of(today) != stamp_of(kept);
      if (is_rebuilt || is_reshaped) return std::nullopt;
    }
    if (fitted.fault && origin != Origin::Borrowed) {
      store_.report(
          match.place(),
          fmt::format("{}: not served: {}; correct or delete it", match.place(), *fitted.fault),
          true);
    }
    if (fitted.fault) return std::nullopt;
    variant.launch = fitted.launch;
    variant.launch.origin = origin;
    return variant;
  }

  [[nodiscard]] bool is_near(const TunedVariant& kept) const {
    return is_for_size(kept, task_.problem.size) ||
           std::ranges::max(size_ratios(kept.size, task_.problem.size)) <
               task_.options.borrow_within;
  }

  [[nodiscard]] bool is_in_band(const TunedVariant& kept) const {
    return kept.usage_start == band_.usage_start && kept.usage_end == band_.usage_end;
  }

  /// The best for the present usage, provided that this task's own band needs no tuning.
  [[nodiscard]] std::optional<Variant> near_enough() const {
    const VariantMatches found = matches();
    std::optional<Variant> best;
    for (const VariantMatch& match : found.ranked) {
      const TunedVariant& kept = *match.variant;
      const bool settles =
          kept.origin != Origin::Tuned ||
          (is_in_band(kept) && kept.cut_short != to_string(StopReason::Interrupted));
      if (!is_near(kept) || (best && !settles)) continue;
      std::optional<Variant> variant = usable(match, found.usage);
      if (!variant) continue;
      if (kept.cut_short == to_string(StopReason::DeviceLost)) {
        store_.report(match.place(),
                      match.place() +
                          ": its search was cut short by a candidate that crashed; rule that out, "
                          "and tune again",
                      false);
      }
      if (!best) best = std::move(variant);
      if (settles) return best;
    }
    return std::nullopt;
  }

  [[nodiscard]] Variant without_tuning(std::string_view cause) const {
    const VariantMatches found = matches();
    for (const VariantMatch& match : found.ranked) {
      if (std::optional<Variant> variant = usable(match, found.usage)) return *std::move(variant);
    }
    store_.report(task_.title(),
                  fmt::format("{} gets its default configuration, unchecked and untuned, since {}",
                              task_.title(), cause),
                  false);
    return first_legal(cause);
  }

  [[nodiscard]] Variant first_legal(std::string_view cause) const {
    for (const std::size_t count : {std::size_t{1}, most_defaults_tried}) {
      for (const Parameters& parameters : task_.first_choices(count)) {
        const Candidate candidate = sized_candidate(task_, target_, parameters);
        if (!candidate.trial.has_failed()) return candidate.variant;
      }
    }
    throw LaunchLimitError(
        fmt::format("{} is not tuned, since {}, and none of its first configurations is legal; "
                    "put a safe one first",
                    task_.title(), cause));
  }

  /// No tuning will follow, so an interrupted search counts, and a stale result is worth a warning.
  [[nodiscard]] std::optional<Variant> stored_for_this_size() const {
    const VariantMatches found = matches();
    std::optional<std::string> stale;
    for (const VariantMatch& match : found.ranked) {
      const TunedVariant& kept = *match.variant;
      if (!is_for_size(kept, task_.problem.size) || kept.pins != task_.space.model().pins) continue;
      if (std::optional<Variant> variant = usable(match, found.usage)) return variant;
      if (!stale && !match.from_alias) stale = match.place();
    }
    if (stale) store_.report(*stale, *stale + ": stale, so it is not served; tune it again", true);
    return std::nullopt;
  }

  /// One winner for each of the nearest sizes. It need not be in the space at this size.
  [[nodiscard]] std::vector<Neighbour> neighbours() const {
    const VariantMatches found = matches();
    std::vector<Neighbour> nearest;
    for (const VariantMatch& match : found.ranked) {
      const TunedVariant& kept = *match.variant;
      const bool is_known = std::ranges::any_of(
          nearest, [&](const Neighbour& other) { return same_size(other.size, kept.size); });
      if (is_known || !is_for_this_problem(kept) || !is_near(kept)) continue;
      const auto [x, y, z] = size_ratios(kept.size, task_.problem.size);
      nearest.push_back({kept.parameters, kept.size, std::log2(x * y * z)});
      if (nearest.size() == most_neighbours_asked) break;
    }
    return nearest;
  }

  /// Stale winners, and those of other sizes and GPUs, are good places to start.
  [[nodiscard]] std::vector<History> hints() const {
    const VariantMatches found = matches(/*of_any_gpu=*/true);
    std::vector<History> hints;
    for (const VariantMatch& match : found.ranked) {
      const Parameters& parameters = match.variant->parameters;
      const bool is_known = std::ranges::any_of(
          hints, [&](const History& hint) { return hint.front().parameters == parameters; });
      if (!is_known && hints.size() < most_hints)
        hints.push_back({{parameters, match.variant->time_us.value_or(1)}});
    }
    return hints;
  }

  [[nodiscard]] TunedVariant empty_record() const {
    return {.index = task_.problem.index,
            .size = task_.problem.size,
            .usage_start = band_.usage_start,
            .usage_end = band_.usage_end,
            .pins = task_.space.model().pins,
            .origin = Origin::Tuned,
            .fingerprint = fingerprint_};
  }

  IBackendFactory& backends_;
  const Task& task_;
  IVariantStore& store_;
  const Target target_;
  const std::string fingerprint_ = stored_fingerprint_of(task_.problem);
  Cell band_{};
};

}  // namespace

IVariantStore& store_of(const IKernelSizeOptimizer& service) {
  IVariantStore* const store = StoreAccess::of(service);
  if (store == nullptr)
    throw ArgumentError("this optimizer keeps no tuned variants; pass a launchfit::Service");
  return *store;
}

TuningResult tune_in(IBackendFactory& backends, const IKernelSizeOptimizer& service,
                     const TuningProblem& problem, const TuningOptions& options,
                     const CallerRuntime& runtime) {
  return VariantResolver{backends, service, Task{problem, options}, runtime}.tune();
}

Variant serve_or_tune_in(IBackendFactory& backends, const IKernelSizeOptimizer& service,
                         const TuningProblem& problem, const TuningOptions& options,
                         const CallerRuntime& runtime) {
  return VariantResolver{backends, service, Task{problem, options}, runtime}.serve_or_tune();
}

Variant serve_or_predict_in(IBackendFactory& backends, const IKernelSizeOptimizer& service,
                            const TuningProblem& problem, const TuningOptions& options,
                            const CallerRuntime& runtime) {
  return VariantResolver{backends, service, Task{problem, options}, runtime}.serve_or_predict();
}

}  // namespace launchfit::detail::inline tuning
