#include "tests/learning/recorded.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <sstream>

#include "service/device/described_platform.hpp"
#include "tests/support/files.hpp"

namespace launchfit::test {

using namespace detail;

std::vector<CandidateSize> RecordedKernel::candidates() const {
  const DeviceDescription device = described_h100();
  const Registration kernel{.limits = {.cooperative = cooperative}, .max_total_threads = items};
  detail::DescribedKernel loaded{device, resources};
  const LaunchRules rules{device, kernel, loaded, 0};
  std::vector<CandidateSize> all =
      make_candidates(rules, kernel, loaded.resources(), {rules.occupancy()}, unspecified_size);
  std::erase_if(all, [&](const CandidateSize& candidate) {
    return !times_us.contains({candidate.fit.launch.block_x, candidate.fit.launch.grid_x});
  });
  return all;
}

const std::vector<double>& RecordedKernel::times_of(const LaunchConfiguration& sizes) const {
  return times_us.at({sizes.block_x, sizes.grid_x});
}

double RecordedKernel::median_of(const LaunchConfiguration& sizes) const {
  const std::vector<double>& sorted = times_of(sizes);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double RecordedKernel::best_median() const {
  double best = std::numeric_limits<double>::infinity();
  for (const auto& [sizes, times] : times_us) {
    best = std::min(best, median_of({sizes.second, 1, 1, sizes.first, 1, 1}));
  }
  return best;
}

std::vector<RecordedKernel> recorded_kernels() {
  std::string text = contents(data_file("h100_launch_times.csv"));
  std::ranges::replace(text, ',', ' ');
  std::istringstream rows{text.substr(text.find('\n'))};
  std::vector<RecordedKernel> kernels;
  RecordedKernel row;
  int block = 0;
  int grid = 0;
  while (rows >> row.name >> row.items >> row.cooperative >> row.resources.registers >>
         row.resources.static_shared_bytes >> row.resources.max_threads >> block >> grid) {
    if (kernels.empty() || kernels.back().name != row.name) kernels.push_back(row);
    std::vector<double>& times = kernels.back().times_us[{block, grid}];
    times.resize(6);
    for (double& time : times) rows >> time;
    std::ranges::sort(times);
  }
  return kernels;
}

int play(OnlineSearch& search, int launches, std::size_t lag,
         const std::function<double(std::size_t candidate)>& launch) {
  std::deque<std::pair<std::size_t, double>> on_the_way;
  const auto deliver = [&](std::size_t left) {
    for (; on_the_way.size() > left; on_the_way.pop_front()) {
      search.add(on_the_way.front().first, {on_the_way.front().second});
    }
    search.review();
  };
  int launched = 0;
  for (; launched < launches && !search.is_over(); ++launched) {
    const std::size_t candidate = search.next();
    on_the_way.emplace_back(candidate, launch(candidate));
    if (on_the_way.size() > lag) deliver(lag / 2);
  }
  deliver(0);
  return launched;
}

}  // namespace launchfit::test
