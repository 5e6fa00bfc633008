#include "campaign/rehearsal.hpp"

#include <spdlog/fmt/fmt.h>

#include "tuning/engine/winner.hpp"
#include "tuning/evaluate/recorded.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/search/transfer_prior.hpp"

namespace launchfit::detail::inline campaign {
namespace {

constexpr std::string_view replay_prefix = "Replay of ";

/// The recorded points of the task's part, with the default configuration first if it is one.
std::vector<Point> points_to_replay(const std::map<Point, std::size_t>& recorded,
                                    const Outline& outline, const Part& part) {
  const Space own = part_of(outline.space, part, outline.first);
  const Point first = own.model().point_of(outline.first).value_or(Point{});
  std::vector<Point> points;
  for (const auto& [point, position] : recorded) {
    if (own.model().allows(point))
      points.insert(point == first ? points.begin() : points.end(), point);
  }
  return points;
}

}  // namespace

DeviceKey replayed_device(const Work& work) {
  return {std::string{replay_prefix} + work.replay.filename().string()};
}

bool is_replayed(std::string_view device_name) { return device_name.starts_with(replay_prefix); }

ResultsFile read_recording(const std::filesystem::path& file) {
  return parse_results(read_maybe_gzipped(file), file.string(), true);
}

std::map<Point, std::size_t> recorded_points(const ResultsFile& recorded,
                                             const std::filesystem::path& file,
                                             const Outline& outline) {
  const SpaceModel& model = outline.space.model();
  const Point first = model.point_of(outline.first).value_or(Point{});
  std::map<Point, std::size_t> points;
  bool has_time = false;
  for (std::size_t i = 0; i < recorded.results.size(); ++i) {
    const auto point = nearest_point(recorded.results[i].parameters, model, first);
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

TaskResult rehearse(const Work& work, const Outline& outline, const Assignment& assignment) {
  const std::filesystem::path file = work.replay_for(assignment.task.size);
  const ResultsFile recorded = read_recording(file);
  const auto positions = recorded_points(recorded, file, outline);
  const std::vector<Point> points = points_to_replay(positions, outline, assignment.task.part);
  if (points.empty()) return {.fault = file.string() + " has no configuration of this part"};
  const Space space = restricted(outline.space, points);
  const DeviceKey device = replayed_device(work);
  const auto look_up = [&](const Parameters& parameters) {
    const std::size_t position = positions.at(space.model().point_of(parameters).value_or(Point{}));
    TrialRecord trial =
        recorded_trial({parameters, recorded.results[position].time_us}, recorded.notes[position]);
    if (trial.has_failed() && trial.message.empty()) trial.message = "as recorded";
    return trial;
  };
  RecordedEvaluator evaluator{look_up, 1, work.replay_seconds};
  EngineOptions options{
      .space = space,
      .search = search_for(work, outline, assignment),
      .journal = assignment.journal,
      .fingerprint = {digest_of_file(file), "", assignment.task.size, gpu_text(device)},
      // A recorded timeout would only be looked up again.
      .deadlines = {0, 0}};
  // Where the default configuration was not recorded, another goes first and there is no gain.
  const Parameters first = space.model().parameters_of(points.front());
  options.search.ranking = {first};
  if (first == outline.first) options.first = first;
  Engine engine{std::move(options), assignment.observer};
  engine.run(evaluator);
  const std::optional<TunedVariant> winner =
      winning_variant(engine, {.index = outline.index, .size = outline.size});
  TaskResult result = result_of(engine, device, outline.tool, winner);
  if (!winner) result.fault = "none of the configurations tried has a recorded time";
  return result;
}

}  // namespace launchfit::detail::inline campaign
