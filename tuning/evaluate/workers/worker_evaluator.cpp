#include "tuning/evaluate/workers/worker_evaluator.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <numeric>

#include "tuning/check/on_gpu/inspector.hpp"
#include "tuning/evaluate/backend.hpp"
#include "tuning/evaluate/workers/loaded_candidate.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// Kernels that may wait for a GPU, in a search that does not learn.
constexpr std::size_t longest_queue = 128;

/// How long compiles may take, whatever the time budget, while nothing has been measured.
constexpr double seconds_for_first_compile = 5;

/// The fewest rounds that make a final worth holding.
constexpr int fewest_final_rounds = 2;

/// Checking and warming a finalist take about as long as five rounds.
double seconds_to_race(const Workload& workload, const std::vector<Parameters>& finalists,
                       const ResultTable& results, int rounds) {
  double seconds = 0;
  for (const Parameters& parameters : finalists) {
    const double time_us = results.find(parameters)->time_us();
    const int more = time_us > slow_launch_us ? 3 : 5;
    seconds += (rounds + more) * std::max(time_us, 2 * batch_us) / 1e6;
    if (workload.objective().needs_energy())
      seconds += std::min(rounds, energy_rounds_in_the_final);
  }
  return seconds * static_cast<double>(workload.instances().size());
}

}  // namespace

WorkerEvaluator::WorkerEvaluator(const Workload& workload, const TuningPlan& plan,
                                 Observer& observer)
    : workload_(workload), plan_(plan), observer_(observer), builder_(workload, plan, observer) {
  for (const int ordinal : plan.devices)
    gpus_.emplace_back(workload, plan, ordinal).worker.process();
  builder_.pool().warm_up(plan.expected_trials.value_or(longest_queue));
  for (Gpu& gpu : gpus_) {
    while (!gpu.worker.found()) {
      if (plan.search.stop.interrupted && plan.search.stop.interrupted())
        throw Error("interrupted before anything was measured");
      wait_for_events(std::array{&gpu.worker.process()});
      std::ignore = gpu.worker.collect();
    }
    const GpuFound found = gpu.worker.found().value_or(GpuFound{});
    if (&gpu == &gpus_.front()) found_ = found;
    if (found.device == found_.device) continue;
    throw InputError(fmt::format("{} and {} cannot share one tuning; name GPUs of one model",
                                 describe(found_.device), describe(found.device)));
  }
  if (gpus_.size() > 1) observer.inform(fmt::format("measuring on {} GPUs", gpus_.size()));
  compile_checks();
}

void WorkerEvaluator::compile_checks() {
  if (!reference_)
    builder_.build_reference(found_.architecture,
                             [this](CompiledKernel kernel) { reference_ = std::move(kernel); });
  if (inspector_) return;
  builder_.pool().submit(Inspector::job_for(found_.architecture), [this](CompileResult result) {
    if (!result.made)
      throw DeviceError("the kernel that checks outputs could not be compiled: " + result.message);
    inspector_ = std::move(result.made->kernel);
  });
}

Point WorkerEvaluator::point_of(const Parameters& parameters) const {
  return workload_.space().model().point_of(parameters).value_or(Point{});
}

std::size_t WorkerEvaluator::capacity() const {
  // A search that learns must not guess far ahead of its results, as it would while CUDA starts.
  const bool is_ahead = plan_.search_learns ? builder_.pool().unfinished() + ready_.size() >
                                                  static_cast<std::size_t>(plan_.jobs)
                                            : ready_.size() >= longest_queue;
  return builder_.pool().has_idle_core() && !is_ahead ? 1 : 0;
}

bool WorkerEvaluator::expects_result_soon() const {
  if (has_launched_) return is_measuring();
  return (!ready_.empty() && !awaits_default_) ||
         steady_seconds() - started_ < seconds_for_first_compile;
}

double WorkerEvaluator::seconds_for_final(const std::vector<Parameters>& finalists,
                                          const ResultTable& results) const {
  return seconds_to_race(workload_, finalists, results, rounds_in_the_final);
}

bool WorkerEvaluator::is_measuring() const {
  return std::ranges::any_of(gpus_, [](const Gpu& gpu) { return gpu.worker.is_measuring(); });
}

bool WorkerEvaluator::is_busy() const {
  return builder_.pool().unfinished() > 0 || !ready_.empty() || is_measuring();
}

void WorkerEvaluator::submit(const std::vector<Parameters>& group, Engine& engine) {
  const bool is_default = engine.results().is_default(group.front());
  awaits_default_ = awaits_default_ || is_default;
  if (!is_default) compiling_.push_back(group.front());
  builder_.build(group.front(), found_.architecture, [this, is_default, &engine](Built built) {
    std::erase(compiling_, built.record.parameters);
    awaits_default_ = awaits_default_ && !is_default;
    if (!built.kernel) {
      engine.record(std::move(built.record));
      return;
    }
    built.record.launch_digest = workload_.launch_digest(built.record.parameters, *built.kernel);
    ready_.insert(is_default ? ready_.begin() : ready_.end(), std::move(built));
  });
}

std::optional<Parameters> WorkerEvaluator::straggler() const {
  // Other searches must give the same trials in every run. And if the replacements are slow too,
  // there must be an end.
  if (!plan_.search_learns || abandoned_ >= plan_.jobs) return std::nullopt;
  const auto slow = std::ranges::find_if(compiling_, std::bind_front(&Builder::is_slow, &builder_));
  return slow == compiling_.end() ? std::nullopt : std::optional{*slow};
}

void WorkerEvaluator::abandon(const Parameters& parameters) {
  builder_.abandon(parameters);
  std::erase(compiling_, parameters);
  ++abandoned_;
}

void WorkerEvaluator::submit_final(const std::vector<Parameters>& finalists, Engine& engine) {
  // Where time is short, the slowest stay out, and last of all the default configuration.
  std::vector<Parameters> chosen = finalists;
  const ResultTable& results = engine.results();
  while (chosen.size() > 1 && seconds_to_race(workload_, chosen, results, fewest_final_rounds) >
                                  engine.seconds_left().value_or(HUGE_VAL)) {
    chosen.erase(std::ranges::max_element(chosen, {}, [&](const Parameters& parameters) {
      return results.is_default(parameters) && chosen.size() > 2 ? 0
                                                                 : results.find(parameters)->score;
    }));
  }
  try_to_begin(gpus_.front(), {.known = chosen, .is_final = true}, engine);
  poll(engine);
}

void WorkerEvaluator::end_search() {
  is_search_over_ = true;
  ready_.clear();
  builder_.pool().abandon();
  std::erase_if(kernels_, [](const auto& held) { return held.second == nullptr; });
  compile_checks();
}

DeviceKey WorkerEvaluator::profiled_device(Engine& engine) {
  const GpuWorker& worker = gpus_.front().worker;
  while (!worker.device() && !engine.is_cancelled()) poll(engine);
  return worker.device().value_or(found_.device);
}

void WorkerEvaluator::poll(Engine& engine) {
  std::vector<WorkerProcess*> workers = builder_.pool().processes();
  for (Gpu& gpu : gpus_) workers.push_back(&gpu.worker.process());
  wait_for_events(workers);
  for (auto& [worker, race] : gpus_) {
    const auto event = worker.collect();
    if (const auto* const result = std::get_if<MeasureResult>(&event))
      take_result(race, *result, engine);
    if (const auto* const crash = std::get_if<CandidateCrash>(&event))
      take_crash(race, *crash, engine);
  }
  builder_.pool().collect();
  // Before the engine asks its searcher, so that the GPUs work meanwhile.
  feed_gpus(engine);
}

void WorkerEvaluator::feed_gpus(Engine& engine) {
  for (Gpu& gpu : gpus_) {
    if (ready_.empty() || awaits_default_ || gpu.worker.is_measuring()) continue;
    const TrialRecord* const leader = engine.results().leader();
    // The first configuration that runs sets the outputs that all GPUs must match.
    if ((leader == nullptr && is_measuring()) ||
        ((leader != nullptr || has_launched_) && engine.must_stop()))
      return;
    record_twins(engine);
    if (ready_.empty()) return;
    Race race{.fresh = ready_.front()};
    if (leader != nullptr) race.known = {leader->parameters};
    if (try_to_begin(gpu, std::move(race), engine)) ready_.pop_front();
  }
}

/// Those at the front of the queue that have the binary and launch of an earlier one share its
/// result.
void WorkerEvaluator::record_twins(Engine& engine) {
  for (; !ready_.empty(); ready_.pop_front()) {
    TrialRecord& trial = ready_.front().record;
    const TrialRecord* const twin = engine.results().twin_of(trial.launch_digest);
    if (twin == nullptr) return;
    trial.outcome = twin->outcome;
    trial.is_surely_wrong = twin->is_surely_wrong;
    trial.message = twin->has_failed()
                        ? twin->message
                        : "it has the same binary and launch as " + twin->parameters.text();
    for (const auto& [name, measurement] : twin->measurements)
      trial.measurements[name].value = measurement.value;
    trial.score = twin->score;
    trial.error = twin->error;
    trial.is_twin = true;
    engine.record(std::move(trial));
  }
}

/// Starts compiling those that it lacks.
bool WorkerEvaluator::has_kernels(const std::vector<Parameters>& known, Engine& engine) {
  bool has_all = true;
  for (const Parameters& parameters : known) {
    const auto [held, is_new] = kernels_.try_emplace(point_of(parameters));
    has_all = has_all && held->second != nullptr;
    if (!is_new) continue;
    builder_.build(parameters, found_.architecture,
                   [this, point = held->first, &engine](Built built) {
                     kernels_[point] = built.kernel;
                     if (built.kernel) return;
                     kernels_.erase(point);
                     engine.record(std::move(built.record));
                   });
  }
  return has_all;
}

/// False if a kernel is missing, or the worker is not ready. A new worker is first given the
/// reference configuration alone, to learn the right outputs, and then this is false too.
bool WorkerEvaluator::try_to_begin(Gpu& gpu, Race race, Engine& engine) {
  const TrialRecord* const reference =
      gpu.worker.is_fresh() ? engine.results().reference() : nullptr;
  bool can_begin = has_kernels(race.known, engine);
  if (reference != nullptr) {
    race = {{reference->parameters}};
    can_begin = has_kernels(race.known, engine);
  }
  if (!can_begin || !gpu.worker.is_idle() || !inspector_ || !reference_) return false;

  MeasureRequest request{.is_final = race.is_final};
  if (const std::optional<double> left = engine.seconds_left(); left && race.is_final)
    request.seconds = std::max(*left, 1e-3);
  const auto add = [&](const Parameters& parameters, const CompiledKernel& kernel) {
    request.candidates.push_back(
        {point_of(parameters), kernel, engine.results().is_default(parameters)});
  };
  for (const Parameters& parameters : race.known) add(parameters, *kernels_[point_of(parameters)]);
  if (race.fresh) add(race.fresh->record.parameters, *race.fresh->kernel);
  gpu.worker.begin(std::move(request), *inspector_, *reference_);
  gpu.race = std::move(race);
  has_launched_ = true;
  return reference == nullptr;
}

void WorkerEvaluator::take_crash(const Race& race, const CandidateCrash& crash, Engine& engine) {
  const bool is_known = crash.candidate < race.known.size();
  TrialRecord trial =
      race.fresh && !is_known ? race.fresh->record : TrialRecord{race.known[crash.candidate]};
  const bool gets_another_try =
      crash.was_killed && killed_once_.insert(point_of(trial.parameters)).second;
  if (race.fresh && !is_search_over_ && (is_known || gets_another_try))
    ready_.push_front(*race.fresh);
  if (gets_another_try) return;
  trial.outcome = crash.outcome;
  trial.is_surely_wrong = crash.is_surely_wrong;
  trial.message = (is_known ? "on a later run, " : "") + crash.message;
  engine.record(std::move(trial));
}

void WorkerEvaluator::take_result(const Race& race, const MeasureResult& result, Engine& engine) {
  for (const std::string& notice : result.notices) observer_.warn(notice);
  std::vector<TrialRecord> trials;
  for (const CandidateResult& measured : result.candidates) {
    const std::size_t i = trials.size();
    if (measured.outcome != TrialOutcome::Measured) {
      take_crash(
          race,
          {i, measured.outcome, measured.message, /*was_killed=*/false, measured.is_surely_wrong},
          engine);
      return;
    }
    TrialRecord& trial = trials.emplace_back(
        race.fresh && i == race.known.size() ? race.fresh->record : TrialRecord{race.known[i]});
    for (const auto& [name, samples] : measured.samples) trial.measurements[name].samples = samples;
    trial.is_dropped = measured.is_dropped;
    if (measured.error >= 0) trial.error = measured.error;
    trial.resources = measured.resources;
    trial.checks = result.checks;
    trial.check_s = measured.check_s;
  }
  if (race.fresh) {
    const std::vector<double>& samples = trials.back().measurement(time_measurement).samples;
    const double timed_s = std::accumulate(samples.begin(), samples.end(), 0.0) / 1e6;
    trials.back().overhead_s = std::max(result.seconds - trials.back().check_s - timed_s, 0.0);
  }
  if (race.is_final) {
    engine.record_final(std::move(trials));
  } else if (race.fresh) {
    kernels_[point_of(race.fresh->record.parameters)] = race.fresh->kernel;
    engine.record_race(std::move(trials));
    drop_idle_kernels(engine.results());
  }
}

void WorkerEvaluator::drop_idle_kernels(const ResultTable& results) {
  PointSet needed{point_of(results.reference()->parameters)};
  for (const Parameters& finalist :
       choose_finalists(results, {}, finals_in_workers, workload_.space().model()))
    needed.insert(point_of(finalist));
  std::erase_if(kernels_, [&](const auto& held) {
    return held.second != nullptr && !needed.contains(held.first);
  });
}

}  // namespace launchfit::detail::inline tuning
