#include "tools/tune/tuning_run.hpp"

#include "support/clock.hpp"
#include "tools/tune/gpu/inspector.hpp"
#include "tuning/measure/race.hpp"

namespace launchfit::tools {
namespace {

/// Kernels that may wait for the GPU. A search that learns would be guessing so far ahead, so it
/// gets this many only while the default configuration's compile holds everything up.
constexpr std::size_t longest_queue = 128;

}  // namespace

TuningRun::TuningRun(const Workload& workload, const TuningPlan& plan, Progress& progress)
    : workload_(workload),
      plan_(plan),
      model_(workload.space().model()),
      progress_(progress),
      builder_(workload, plan, progress),
      gpu_(workload.setup(plan.device), plan.deadline_s) {
  const double started = detail::steady_seconds();
  const std::array worker{&gpu_.process()};
  builder_.pool().warm_up(plan.expected_trials.value_or(longest_queue));
  const std::string compiler = "NVRTC " + detail::Nvrtc{}.version();
  while (!gpu_.found()) {
    if (is_interrupted()) throw Error("interrupted before anything was measured");
    wait_for_news(worker);
    std::ignore = gpu_.collect();
  }
  found_ = gpu_.found().value_or(GpuFound{});
  const Circumstances circumstances{workload.source().digest(), workload.space_digest(),
                                    workload.arguments_digest(), gpu_text(found_.device), compiler};
  logbook_ = std::make_unique<Logbook>(workload, plan, circumstances, progress, started);
}

bool TuningRun::is_interrupted() {
  return was_interrupted_ = was_interrupted_ || plan_.search.stop.interrupted();
}

detail::Point TuningRun::point_of(const Record& record) const {
  return model_.point_of(record.parameters).value_or(Point{});
}

void TuningRun::run() {
  builder_.pool().submit(Inspector::job_for(found_.architecture), [this](CompileResult result) {
    if (!result.made)
      throw DeviceError("the kernel that checks outputs could not be compiled: " + result.message);
    inspector_ = std::move(result.made->kernel);
  });
  // However late it is, what is under way goes on until there is a best so far.
  while (!is_interrupted() && (!logbook_->must_stop() || standings().leader() == nullptr)) {
    feed_gpu();
    feed_compilers();
    if (is_search_over_ && builder_.pool().unfinished() == 0 && ready_.empty() &&
        !gpu_.is_in_heat())
      break;
    wait_and_collect();
  }
  hold_final();
  builder_.pool().abandon();
  gpu_.stop();
  progress_.erase();
}

void TuningRun::feed_compilers() {
  const std::size_t most_ready = plan_.search_learns && !awaits_default_
                                     ? static_cast<std::size_t>(plan_.jobs)
                                     : longest_queue;
  while (!is_search_over_ && builder_.pool().has_idle_core() && ready_.size() < most_ready) {
    const std::optional<Parameters> candidate = logbook_->next_candidate();
    is_search_over_ = !candidate;
    if (!candidate) break;
    const bool is_default = *candidate == workload_.default_configuration();
    awaits_default_ = awaits_default_ || is_default;
    builder_.build(*candidate, found_.architecture, [this, is_default](Built built) {
      awaits_default_ = awaits_default_ && !is_default;
      if (!built.kernel) {
        logbook_->enter(std::move(built.record));
        return;
      }
      built.record.launch = workload_.launch_digest(built.record.parameters, *built.kernel);
      ready_.insert(is_default ? ready_.begin() : ready_.end(), std::move(built));
    });
  }
}

void TuningRun::pass_over_twins() {
  for (; !ready_.empty(); ready_.pop_front()) {
    Record& record = ready_.front().record;
    const Point* const twin = standings().twin_of(record.launch);
    if (twin == nullptr) return;
    const Standings::Standing& known = *standings().find(*twin);
    record.fate = known.fate;
    record.message = "it has the same binary and launch as " + model_.parameters_of(*twin).text();
    record.time_us = known.time_us;
    record.score_us = known.score_us;
    record.error = known.error;
    record.is_twin = true;
    if (known.fate == Fate::TimedOut) record.deadline_s = plan_.deadline_s;
    logbook_->enter(std::move(record));
  }
}

void TuningRun::feed_gpu() {
  if (awaits_default_ || gpu_.is_in_heat()) return;
  pass_over_twins();
  if (ready_.empty()) return;
  Lineup lineup{.newcomer = ready_.front()};
  if (const Point* const leader = standings().leader()) lineup.veterans = {*leader};
  if (try_to_begin(std::move(lineup))) ready_.pop_front();
}

void TuningRun::hold_final() {
  ready_.clear();
  if (inspector_) builder_.pool().abandon();
  std::erase_if(kernels_, [](const auto& held) { return held.second == nullptr; });
  while (!is_interrupted() &&
         (gpu_.is_in_heat() || (standings().leader() != nullptr && !standings().verdict()))) {
    Lineup lineup{.veterans = standings().finalists(), .is_final = true};
    // The default configuration always runs, to be compared with. From first place it wins ties.
    const Point& first = standings().default_point();
    const bool is_close = std::erase(lineup.veterans, first) != 0;
    if (standings().reference() == &first)
      lineup.veterans.insert(is_close ? lineup.veterans.begin() : lineup.veterans.end(), first);
    if (!gpu_.is_in_heat()) try_to_begin(std::move(lineup));
    wait_and_collect();
  }
  // The profile needs the GPU's key as a context sees it.
  while (!is_interrupted() && !gpu_.device()) wait_and_collect();
}

bool TuningRun::has_kernels(const std::vector<Point>& veterans) {
  for (const Point& point : veterans) {
    if (!kernels_.try_emplace(point).second) continue;
    builder_.build(model_.parameters_of(point), found_.architecture, [this, point](Built built) {
      kernels_[point] = built.kernel;
      if (built.kernel) return;
      kernels_.erase(point);
      logbook_->enter(std::move(built.record));
    });
  }
  return std::ranges::all_of(veterans, [&](const Point& point) {
    return kernels_.contains(point) && kernels_[point] != nullptr;
  });
}

bool TuningRun::try_to_begin(Lineup lineup) {
  const Point* const reference = gpu_.is_fresh() ? standings().reference() : nullptr;
  const bool has_own_kernels = has_kernels(lineup.veterans);
  if (reference != nullptr) lineup = {{*reference}};
  if (!(reference == nullptr ? has_own_kernels : has_kernels(lineup.veterans)) || !gpu_.is_idle() ||
      !inspector_)
    return false;

  Heat heat{
      .is_final = lineup.is_final,
      .has_incumbent = lineup.is_final && lineup.veterans.front() == standings().default_point()};
  for (const Point& point : lineup.veterans) heat.entrants.push_back({point, *kernels_[point]});
  if (lineup.newcomer)
    heat.entrants.push_back({point_of(lineup.newcomer->record), *lineup.newcomer->kernel});
  for (Entrant& entrant : heat.entrants)
    entrant.is_default = entrant.point == standings().default_point();
  gpu_.begin(std::move(heat), *inspector_);
  in_heat_ = std::move(lineup);
  return reference == nullptr;
}

void TuningRun::wait_and_collect() {
  std::vector<WorkerProcess*> workers = builder_.pool().processes();
  workers.push_back(&gpu_.process());
  wait_for_news(workers);
  const auto news = gpu_.collect();
  if (const auto* const result = std::get_if<HeatResult>(&news)) settle(*result);
  if (const auto* const accident = std::get_if<Accident>(&news)) blame(*accident);
  builder_.pool().collect();
  const Point* const leader = standings().leader();
  progress_.show(standings().size(), leader == nullptr
                                         ? std::nullopt
                                         : std::optional{standings().find(*leader)->time_us});
}

void TuningRun::blame(const Accident& accident) {
  const bool is_veteran = accident.entrant < in_heat_.veterans.size();
  Record record = in_heat_.newcomer && !is_veteran
                      ? in_heat_.newcomer->record
                      : Record{model_.parameters_of(in_heat_.veterans[accident.entrant])};
  const bool is_excused = accident.was_killed && excused_.insert(point_of(record)).second;
  if (in_heat_.newcomer && (is_veteran || is_excused)) ready_.push_front(*in_heat_.newcomer);
  if (is_excused) return;
  record.fate = accident.fate;
  record.message = (is_veteran ? "on a later run, " : "") + accident.message;
  if (accident.fate == Fate::TimedOut) record.deadline_s = plan_.deadline_s;
  logbook_->enter(std::move(record));
}

void TuningRun::settle(const HeatResult& result) {
  for (const std::string& notice : result.notices) progress_.warn(notice);
  for (std::size_t i = 0; i < result.entrants.size(); ++i) {
    if (result.entrants[i].fate == Fate::Measured) continue;
    blame({i, result.entrants[i].fate, result.entrants[i].message});
    return;
  }
  const std::vector<Point>& veterans = in_heat_.veterans;
  if (!in_heat_.newcomer && !in_heat_.is_final) return;
  const auto median_of = [](const EntrantResult& each) {
    return detail::reduce(each.times_us, Statistic::Median);
  };
  const EntrantResult& entrant =
      in_heat_.is_final ? result.entrants[result.winner] : result.entrants.back();
  Record record = in_heat_.newcomer ? in_heat_.newcomer->record
                                    : Record{model_.parameters_of(veterans[result.winner])};
  record.times_us = entrant.times_us;
  record.time_us = median_of(entrant);
  record.score_us = veterans.empty() ? record.time_us
                                     : entrant.ratio * standings().find(veterans.front())->score_us;
  record.error = entrant.error;
  record.resources = entrant.resources;
  record.is_final = in_heat_.is_final;
  for (std::size_t i = 0; i < veterans.size() && record.is_final; ++i) {
    if (veterans[i] == standings().default_point())
      record.default_us = median_of(result.entrants[i]);
  }
  if (in_heat_.newcomer) kernels_[point_of(record)] = in_heat_.newcomer->kernel;
  logbook_->enter(std::move(record));
  drop_idle_kernels();
}

void TuningRun::drop_idle_kernels() {
  const std::vector<Point> finalists = standings().finalists();
  std::erase_if(kernels_, [&](const auto& held) {
    return held.second != nullptr && held.first != *standings().reference() &&
           std::ranges::count(finalists, held.first) == 0;
  });
}

}  // namespace launchfit::tools
