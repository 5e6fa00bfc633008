#include "service/learning/study.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail {
namespace {

Contest make_contest(std::vector<CandidateSize> candidates, Study::Purpose aim, bool crowded) {
  const Budget search = crowded ? budget_in_windows : budget_in_launches;
  return {std::move(candidates), aim == Study::Purpose::Check ? budget_of_a_check : search, 1};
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

Study::Study(std::vector<CandidateSize> candidates, Purpose aim, int memory, bool crowded)
    : contest(make_contest(std::move(candidates), aim, crowded)),
      purpose(aim),
      dynamic_memory(memory),
      is_crowded(crowded),
      launched(contest.candidates().size()) {}

void Study::start_again_crowded() {
  contest = make_contest(contest.candidates(), purpose, true);
  is_crowded = true;
  lost_us = 0;
}

void Study::recall(const SearchProgress& progress) {
  if (is_check() || progress.runs.empty() || progress.is_under_load != is_crowded) return;
  std::vector<std::vector<Sample>> runs;
  runs.reserve(progress.runs.size());
  for (const SampleRun& run : progress.runs) runs.push_back(samples_of(run, contest.candidates()));
  contest.recall(std::move(runs));
}

SampleRun Study::own_samples() const {
  SampleRun run;
  for (const auto& [candidate, cost] : contest.samples()) {
    const LaunchConfiguration& sizes = contest.candidates()[candidate].fit.launch;
    const auto place =
        static_cast<std::uint32_t>(std::ranges::find(run.sizes, sizes) - run.sizes.begin());
    if (place == run.sizes.size()) run.sizes.push_back(sizes);
    run.times.push_back({place, std::exp(cost)});
  }
  return run.sizes.size() < 2 ? SampleRun{} : run;
}

}  // namespace launchfit::detail
