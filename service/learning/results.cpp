#include "service/learning/results.hpp"

#include <cmath>

#include "service/src/dump.hpp"

namespace launchfit::detail::inline service {
namespace {

Band band_of(const Outcome& outcome) {
  const auto& [plan, cell] = outcome.identity;
  Band band{.usage_start = cell.usage_start,
            .usage_end = cell.usage_end,
            .sizes = plan->occupancy,
            .origin = Origin::Occupancy,
            .stamped = true,
            .fingerprint = plan->fingerprint(),
            .size_class = cell.size_class,
            .supersedes = outcome.supersedes,
            .withdrawn = outcome.withdrawn};
  if (const std::optional<LearningTask::Result>& result = outcome.result) {
    band.sizes = result->sizes;
    band.origin = Origin::Learned;
    band.provisional = result->is_provisional;
    band.time_us = std::max(1.0, std::round(1e3 * result->time_us)) / 1e3;
    band.gain = gain_of(result->time_before_us, result->time_us);
  }
  return band;
}

}  // namespace

Outcome outcome_of(const LearningTask& task) {
  Outcome outcome{task.identity, task.before, task.launches, task.result};
  outcome.supersedes =
      task.has_been_withdrawn || (task.result && task.identity.plan->has_unserved_learned_band);
  outcome.stop_reason = task.stop_reason;
  // An input that this run cannot change may hold the size, or one that it replaced.
  if (const Band* const band = task.inherited) {
    outcome.withdrawn = band->withdrawn != 0 ? band->withdrawn : hash_of(band->sizes);
  }
  return outcome;
}

Profile learned_profile(std::span<const Outcome> outcomes) {
  ProfileBuilder builder;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.result && !outcome.supersedes) continue;
    KernelRecord& record = builder.record_of(*outcome.identity.plan);
    record.used = true;
    record.bands.push_back(band_of(outcome));
    std::ranges::stable_sort(record.bands, {}, &Band::size_class);
  }
  return std::move(builder).take();
}

}  // namespace launchfit::detail::inline service
