#include "service/learning/search_state.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail::inline service {
namespace {

OnlineSearch make_online_search(std::vector<CandidateSize> candidates, SearchState::Purpose aim) {
  const bool is_check = aim == SearchState::Purpose::Check;
  return {std::move(candidates), is_check ? budget_of_a_check : budget_in_launches, 1};
}

/// Sizes that are no longer candidates are left out.
std::vector<Sample> samples_of(const SampleRun& run, const std::vector<CandidateSize>& candidates) {
  std::vector<std::size_t> places;
  places.reserve(run.sizes.size());
  for (const LaunchConfiguration& sizes : run.sizes) {
    const auto found = std::ranges::find_if(
        candidates, [&](const CandidateSize& candidate) { return candidate.fit.launch == sizes; });
    places.push_back(static_cast<std::size_t>(found - candidates.begin()));
  }
  std::vector<Sample> samples;
  for (const auto& [size, time_us] : run.times) {
    if (places[size] < candidates.size())
      samples.push_back({static_cast<std::uint32_t>(places[size]), std::log(time_us)});
  }
  return samples;
}

}  // namespace

SearchState::SearchState(std::vector<CandidateSize> candidates, Purpose aim, int memory,
                         bool crowded)
    : search(make_online_search(std::move(candidates), aim)),
      purpose(aim),
      dynamic_memory(memory),
      method(crowded ? Method::Undecided : Method::Alone),
      launched(search.candidates().size()) {}

void SearchState::start_again_crowded() {
  search = make_online_search(search.candidates(), purpose);
  method = Method::Undecided;
  lost_us = 0;
}

void SearchState::choose_method(const TraceTotals::Load& load) {
  // Under load, durations vary too much for a few to show a kernel's part of the time.
  // A size that may be far too slow must not wait as long.
  const std::int64_t enough_launches = is_a_safeguard() ? 16 : 48;
  if (!mark && timed_launches > 0) mark = {load, timed_launches, timed_us};
  if (!mark || timed_launches - mark->timed_launches < enough_launches) return;
  const double time_us = load.time_us - mark->load.time_us;
  const double share = std::min(1.0, (timed_us - mark->timed_us) / time_us);
  // A long kernel's busy time may all have been counted before the mark. By default the GPU takes
  // work from eight queues.
  const double busy_us = std::max(load.busy_us - mark->load.busy_us, time_us / 8);
  overlap = std::max(1.0, time_us / busy_us);
  // A launch's duration leaves out how long it keeps other kernels waiting. That grows with its
  // grid, and with how much else there is to run. The factor was fitted to measured throughputs.
  footprint_power = 0.2 * (1 - 1 / overlap) * (1 - share);
  method = share > 0.5 ? Method::Windows : Method::Batches;
  if (method == Method::Windows && !is_check()) search.set_budget(budget_in_windows);
}

Timing SearchState::cost_under_load(std::size_t candidate, double duration_us) const {
  const double footprint = static_cast<double>(blocks_of(launched[candidate])) /
                           search.candidates()[candidate].fit.resident_blocks;
  const double discount = -footprint_power * std::log(std::min(1.0, footprint));
  return {.time = duration_us / overlap / std::exp(discount),
          .excess = static_cast<float>(discount)};
}

void SearchState::miss(std::size_t candidate) {
  if (method == Method::Batches) {
    batches.miss(candidate, search);
  } else if (method != Method::Undecided) {
    search.discard(candidate);
  }
}

void SearchState::recall(const SearchProgress& progress) {
  if (is_check() || progress.runs.empty() || progress.is_under_load != is_crowded()) return;
  std::vector<std::vector<Sample>> runs;
  runs.reserve(progress.runs.size());
  for (const SampleRun& run : progress.runs) runs.push_back(samples_of(run, search.candidates()));
  search.recall(std::move(runs));
}

SampleRun SearchState::own_samples() const {
  SampleRun run;
  for (const Sample& sample : search.samples()) {
    const LaunchConfiguration& sizes = search.candidates()[sample.candidate].fit.launch;
    const auto place =
        static_cast<std::uint32_t>(std::ranges::find(run.sizes, sizes) - run.sizes.begin());
    if (place == run.sizes.size()) run.sizes.push_back(sizes);
    run.times.push_back({place, std::exp(sample.cost)});
  }
  return run.sizes.size() < 2 ? SampleRun{} : run;
}

}  // namespace launchfit::detail::inline service
