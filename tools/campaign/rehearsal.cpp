#include "tools/campaign/rehearsal.hpp"

#include <spdlog/fmt/fmt.h>

#include <thread>

#include "support/clock.hpp"
#include "support/interrupt.hpp"
#include "tools/campaign/task_journal.hpp"
#include "tuning/jit/digest.hpp"
#include "tuning/search/experience.hpp"
#include "tuning/search/search_run.hpp"

namespace launchfit::tools {
namespace {

constexpr std::string_view replay_prefix = "Replay of ";

Record replayed_record(const detail::ResultsFile& recorded, std::size_t position,
                       Parameters parameters) {
  const std::optional<double> time_us = recorded.results[position].time_us;
  const detail::ResultNotes& notes = recorded.notes[position];
  return {.parameters = std::move(parameters),
          .fate = time_us ? Fate::Measured : fate_from_t4(notes.failure),
          .message = time_us || !notes.reason.empty() ? notes.reason : "as recorded",
          .time_us = time_us.value_or(0),
          .score_us = time_us.value_or(0),
          .block = notes.block,
          .grid = notes.grid};
}

void take_time(double seconds) {
  const double until = detail::steady_seconds() + seconds;
  while (!detail::is_interrupted() && detail::steady_seconds() < until)
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
}

/// The recorded points of the task's part, with the default configuration first if it is one.
std::vector<detail::Point> points_to_replay(const std::map<detail::Point, std::size_t>& recorded,
                                            const Outline& outline, const detail::Part& part) {
  const Space own = part_of(outline.space, part, outline.first);
  const detail::Point first = own.model().point_of(outline.first).value_or(detail::Point{});
  std::vector<detail::Point> points;
  for (const auto& [point, position] : recorded) {
    if (own.model().allows(point))
      points.insert(point == first ? points.begin() : points.end(), point);
  }
  return points;
}

}  // namespace

detail::DeviceKey replayed_device(const Work& work) {
  return {std::string{replay_prefix} + work.replay.filename().string()};
}

bool is_replayed(std::string_view device_name) { return device_name.starts_with(replay_prefix); }

detail::ResultsFile read_recording(const std::filesystem::path& file) {
  return detail::parse_results(detail::read_maybe_gzipped(file), file.string(), true);
}

std::map<detail::Point, std::size_t> recorded_points(const detail::ResultsFile& recorded,
                                                     const std::filesystem::path& file,
                                                     const Outline& outline) {
  const detail::SpaceModel& model = outline.space.model();
  const detail::Point first = model.point_of(outline.first).value_or(detail::Point{});
  std::map<detail::Point, std::size_t> points;
  bool has_time = false;
  for (std::size_t i = 0; i < recorded.results.size(); ++i) {
    const auto point = detail::nearest_point(recorded.results[i].parameters, model, first);
    if (point && points.try_emplace(*point, i).second && recorded.results[i].time_us)
      has_time = true;
  }
  if (!has_time) {
    throw InputError(fmt::format(
        "{}: has no time for any configuration of {}; replay results of the same kernel",
        file.string(), outline.tool));
  }
  return points;
}

Tuned rehearse(const Work& work, const Outline& outline, const Assignment& assignment) {
  const std::filesystem::path file = work.replay_for(assignment.task.size);
  const detail::ResultsFile recorded = read_recording(file);
  const auto positions = recorded_points(recorded, file, outline);
  const std::vector<detail::Point> points =
      points_to_replay(positions, outline, assignment.task.part);
  if (points.empty()) return {.fault = file.string() + " has no configuration of this part"};
  const Space space = detail::restricted(outline.space, points);
  const detail::DeviceKey device = replayed_device(work);
  TaskJournal journal{assignment.journal,
                      {detail::digest_of_file(file), "", assignment.task.size, gpu_text(device)},
                      space};
  Tuned tuned{.resumed = journal.results().size()};

  SearchOptions options = search_for(work, outline, assignment);
  options.ranking = {space.model().parameters_of(points.front())};
  detail::SearchRun search{{space, options.seed, options.history},
                           options,
                           detail::steady_seconds,
                           detail::steady_seconds() - journal.elapsed_seconds()};
  for (const Record& record : journal.results()) search.record(observation_of(record), {});
  for (auto next = search.next(1); !next.empty(); next = search.next(1)) {
    const detail::Point point = space.model().point_of(next.front()).value_or(detail::Point{});
    const Record record = replayed_record(recorded, positions.at(point), next.front());
    journal.add(record);
    search.record(observation_of(record), {});
    take_time(work.replay_seconds);
  }
  tuned.configurations = journal.results().size();
  tuned.was_interrupted = detail::is_interrupted();

  const Record* const best = fastest_of(journal.results());
  if (best == nullptr) tuned.fault = "none of the configurations tried has a recorded time";
  if (best == nullptr || tuned.was_interrupted) return tuned;
  Record verdict = *best;
  if (const Record* const first = journal.find(outline.first)) verdict.default_us = first->time_us;
  journal.conclude(verdict);
  tuned.winner = {device,
                  outline.tool,
                  {.index = outline.index,
                   .size = outline.size,
                   .parameters = verdict.parameters,
                   .origin = Origin::File,
                   .time_us = verdict.time_us,
                   .gain = detail::gain_of(verdict.default_us, verdict.time_us)}};
  return tuned;
}

}  // namespace launchfit::tools
