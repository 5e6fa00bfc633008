#include "service/learning/task_index.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

namespace launchfit::detail::inline service {

LearningTask* TaskIndex::add(const ResolvedLaunch& planned, const LaunchConfiguration& first) {
  constexpr int most_tasks = 4096;
  if (count_ > most_tasks) return nullptr;
  const LearningTask::Key key{&planned.plan(), planned.cell()};
  const bool is_learned = planned.learning() == ResolvedLaunch::Learning::Check;
  const Band* const inherited =
      is_learned ? key.plan->bands_for(key.cell).front()->match.band : nullptr;
  const bool has_own_band = is_learned || rank(planned.fit().launch.origin) >= rank(Origin::File);
  const LaunchConfiguration* const borrowed = has_own_band ? nullptr : idler_winner(key);

  std::unique_lock lock{table_mutex()};
  if (LearningTask* const earlier = find(key)) return earlier;
  if (count_++ < most_tasks) return &entries_.put(key, first, inherited, borrowed).task;
  const bool is_first_report = count_ == most_tasks + 1;
  lock.unlock();
  if (is_first_report) {
    log_.warning(
        fmt::format("{} bands are being learned or checked, which is the most for one run. The "
                    "others are served as they are",
                    most_tasks));
  }
  return nullptr;
}

std::vector<LaunchConfiguration> TaskIndex::neighbours_winners(const LearningTask::Key& key) const {
  constexpr int reach = 4;
  std::vector<LaunchConfiguration> winners;
  if (key.cell.size_class == any_size) return winners;
  for (const int direction : {-1, 1}) {
    for (int step = direction; std::abs(step) <= reach; step += direction) {
      Cell cell = key.cell;
      cell.size_class = static_cast<SizeClass>(cell.size_class + step);
      if (cell.size_class < 0 || cell.size_class > max_size_class) break;
      const LaunchConfiguration* const winner = winner_of({key.plan, cell});
      if (winner == nullptr) continue;
      LaunchConfiguration scaled = *winner;
      scaled.grid_x = static_cast<int>(std::clamp(std::ldexp(winner->grid_x, -step), 1.0, 1e9));
      winners.insert(winners.end(), {scaled, *winner});
      break;
    }
  }
  return winners;
}

std::vector<LearningTask*> TaskIndex::all() const {
  std::vector<LearningTask*> tasks;
  for (const Entry* entry : entries_.snapshot()) tasks.push_back(&entry->task);
  return tasks;
}

const LaunchConfiguration* TaskIndex::winner_of(const LearningTask::Key& key) const {
  const LearningTask* const task = find(key);
  const Launch* const served = task == nullptr ? nullptr : task->served.load();
  if (served != nullptr) return served->origin == Origin::Learned ? served : nullptr;
  const std::vector<const AcceptedBand*> bands = key.plan->bands_for(key.cell);
  if (bands.empty() || bands.front()->origin != Origin::Learned || bands.front()->is_stale)
    return nullptr;
  const Band& band = *bands.front()->match.band;
  const bool is_own = band.covers(key.cell.usage_start) && band.size_class == key.cell.size_class;
  return is_own ? &band.sizes : nullptr;
}

const LaunchConfiguration* TaskIndex::idler_winner(const LearningTask::Key& key) const {
  if (key.cell.usage_start == unknown_usage) return nullptr;
  for (Cell cell = key.cell; cell.usage_start > 0;) {
    cell = planner_.cell(*key.plan, cell.usage_start - 1, {});
    cell.size_class = key.cell.size_class;
    if (const LaunchConfiguration* const winner = winner_of({key.plan, cell})) return winner;
  }
  return nullptr;
}

}  // namespace launchfit::detail::inline service
