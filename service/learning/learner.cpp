#include "service/learning/learner.hpp"

#include <utility>

#include <spdlog/fmt/fmt.h>

#include "profiles/src/save.hpp"

namespace launchfit::detail::inline service {
namespace {

using namespace std::chrono_literals;

/// The inverse of the `activity` source's usage.
double busy_threads(int usage) { return 100.0 / std::max(1, 100 - usage); }

}  // namespace

Learner::Learner(const Options& options, const Log& log, Planner& planner, IPlatform& platform)
    : options_(options), log_(log), planner_(planner), stopwatch_(platform.make_stopwatch()) {
  try {
    tracer_ = platform.make_tracer();
  } catch (const DeviceError& error) {
    fall_back_on_events(error);
  }
}

void Learner::stop() {
  if (collector_.was_left_behind()) return;
  collector_.stop();
  saver_.stop();
  if (is_timing_.exchange(false)) stop_timing();
  if (clock_ == Timer::Cupti) tracer_->drain();
}

Learner::Found Learner::locate(const ResolvedLaunch& planned, const Request& request) {
  LearningTask* const task = tasks_.find({&planned.plan(), planned.cell()});
  const Launch* const served = task == nullptr ? nullptr : task->served.load();
  if (served == nullptr) return {task, nullptr, planned};
  return {task, served,
          planner_.answer(planned.plan(), planned.cell(), request.dynamic_memory, served)};
}

Launch Learner::hand_out(const Found& found, const Request& request, bool has_stream) {
  if (clock_ == Timer::Events) {
    report_no_tracing();
    if (!has_stream) return best(found, request);
  }
  if (found.task != nullptr) return run_task(found, request, has_stream);
  const Launch plain = found.start.launch(request);  // A request that throws starts no task.
  if (tasks_.add(found.start, plain) == nullptr) return plain;
  return run_task(locate(found.start, request), request, has_stream);
}

Launch Learner::run_task(const Found& found, const Request& request, bool has_stream) {
  const ResolvedLaunch& start = found.start;
  const Launch plain = start.launch(request);
  LearningTask& task = *found.task;
  const std::optional<SearchState::Purpose> due = count_look_up(found);
  if (!due && task.state != LearningTask::State::Open) return plain;
  const bool searches = due == SearchState::Purpose::Search;
  const Clock::time_point began_at = due ? Clock::now() : Clock::time_point{};
  std::unique_ptr<SearchState> active = searches ? make_search(start, request) : nullptr;

  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock || task.served != found.served) {
    if (searches) task.look_ups_to_open = 0;
    return plain;
  }
  if (due == SearchState::Purpose::Check) {
    active = std::make_unique<SearchState>(check_candidates(start.fit(), start.baseline()),
                                           SearchState::Purpose::Check, request.dynamic_memory,
                                           task.is_crowded || is_shared(start));
  }
  if (active) {
    progress_.recall(task);
    scheduler_.open(task, std::move(active), Clock::now());
    scheduler_.charge(Clock::now() - began_at);
    // It may be polling too seldom for this one.
    if (is_timing_) collector_.wake();
  }
  if (task.state != LearningTask::State::Open) return plain;
  if (!scheduler_.is_paused(*task.active)) want_timing();
  const bool is_seen = clock_ == Timer::Events ? has_stream : !tracer_->thread_is_capturing();
  if (!is_timing_ || !is_seen) return LearningScheduler::best(task, start, request);
  return scheduler_.hand_out(task, start, request, std::this_thread::get_id(), Clock::now());
}

Launch Learner::best(const Found& found, const Request& request) {
  const auto& [task, served, start] = found;
  if (task != nullptr && task->state == LearningTask::State::Open) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (lock && task->state == LearningTask::State::Open)
      return LearningScheduler::best(*task, start, request);
  }
  return start.launch(request);
}

/// Gives what is due to open, if anything.
std::optional<SearchState::Purpose> Learner::count_look_up(const Found& found) {
  LearningTask& task = *found.task;
  const Origin origin = found.start.fit().launch.origin;
  const LearningTask::State state = task.state;
  if (state == LearningTask::State::Settled) {
    // A look-up for more memory than the result allows is served another size.
    return origin == Origin::Learned ? count_settled_look_up(task) : std::nullopt;
  }
  const std::int64_t count = ++task.unsettled_look_ups;
  if (state != LearningTask::State::Parked) return std::nullopt;
  // Sizes from other work get no checks here. A search's first samples stand in for one, whatever
  // the budget.
  const bool needs_check = (origin == Origin::Borrowed || origin == Origin::Learned) &&
                           (count == 1 || task.schedule.has_fallen_behind(count));
  const bool is_due = needs_check
                          ? task.look_ups_to_open.exchange(-1) >= 0
                          : scheduler_.budget().allows_searches() && task.look_ups_to_open-- == 0;
  return is_due ? std::optional{SearchState::Purpose::Search} : std::nullopt;
}

std::optional<SearchState::Purpose> Learner::count_settled_look_up(LearningTask& task) {
  using Due = CheckSchedule::Due;
  const Due due = task.schedule.count_look_up(round_of_checks_);
  if (due == Due::No) return std::nullopt;
  if (due != Due::Urgent && !scheduler_.budget().allows_routine_checks()) {
    task.schedule.postpone();
    return std::nullopt;
  }
  if (due != Due::WithOthers) ++round_of_checks_;
  return SearchState::Purpose::Check;
}

std::unique_ptr<SearchState> Learner::make_search(const ResolvedLaunch& start,
                                                  const Request& request) {
  // Timing starts meanwhile, since nothing waits for it.
  search_expected_at_ = Clock::now();
  want_timing();
  const Plan& plan = start.plan();
  const std::unique_ptr<ILoadedKernel> loaded = planner_.load(*plan.kernel, *plan.gpu);
  const LaunchRules rules{plan.gpu->description, *plan.kernel, *loaded, request.dynamic_memory};
  const double sharers = is_shared(start) ? busy_threads(start.cell().usage_start) : 1;
  KnownSizes known{start.fit(), {}, tasks_.neighbours_winners({&plan, start.cell()})};
  // Sizes that were measured on other work must show anew that they beat the baseline.
  const Origin origin = start.fit().launch.origin;
  if (origin == Origin::Borrowed || origin == Origin::Learned) {
    known.favourite = std::exchange(known.incumbent, start.baseline());
  } else if (plan.kernel->own_sizes) {
    known.suggestions.push_back(start.baseline().launch);
  }
  return std::make_unique<SearchState>(
      make_candidates(rules.for_learning(), *plan.kernel, plan.resources, known,
                      items_of(request.size), sharers),
      SearchState::Purpose::Search, request.dynamic_memory, is_shared(start));
}

bool Learner::is_shared(const ResolvedLaunch& start) const {
  return planner_.gpus().counts_threads(*start.plan().gpu) && start.cell().usage_start > 0;
}

void Learner::want_timing() {
  if (!is_wanted_ && !is_wanted_.exchange(true)) collector_.wake();
}

/// The host's log sink may call the service, so no lock may be held.
void Learner::report_no_tracing() {
  if (!has_notice_ || !has_notice_.exchange(false)) return;
  log_.warning(
      fmt::format("cannot trace launches: {}. Sizes are served as usual, and only kernels that go "
                  "through KernelHandle::launch are learned and checked",
                  why_no_tracing_));
}

void Learner::time(const Plan& plan, CUstream_st* stream, const Launch& launch,
                   const LaunchBody& body) {
  std::unique_lock lock{mutex_};
  const LaunchRecord record{.id = ++event_launches_,
                            .kernel = plan.id,
                            .device = plan.gpu->ordinal,
                            .stream = reinterpret_cast<std::uint64_t>(stream)};
  scheduler_.on_launch(record.id, record.kernel, launch, std::this_thread::get_id());
  lock.unlock();
  stopwatch_->time(stream, record, [&] { body(launch); });
}

void Learner::on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes) {
  const std::lock_guard lock{mutex_};
  scheduler_.on_launch(id, kernel, sizes, std::this_thread::get_id());
}

void Learner::on_records(const std::vector<LaunchRecord>& records) {
  constexpr std::size_t most_waiting = 32'768;
  const std::lock_guard lock{inbox_mutex_};
  if (inbox_.size() < most_waiting) inbox_.insert(inbox_.end(), records.begin(), records.end());
}

Worker::Pause Learner::step() {
  recall_progress();
  const Worker::Pause pause = tend_timing();
  report_no_tracing();
  // No look-up wakes this thread for a search that waits for the budget.
  constexpr Worker::Pause longest_while_waiting = 50ms;
  if (pause <= longest_while_waiting) return pause;
  const std::lock_guard lock{mutex_};
  return scheduler_.is_waiting_for_budget() ? longest_while_waiting : pause;
}

/// On this thread, so that no look-up waits for the file, and before timing first starts.
void Learner::recall_progress() {
  if (!progress_.load()) return;
  const std::lock_guard lock{mutex_};
  for (LearningTask* task : scheduler_.open_tasks()) progress_.recall(*task);
}

Worker::Pause Learner::tend_timing() {
  // So that a search which opens just after another has ended loses no launches to a restart.
  constexpr auto lingering = 30ms;
  const std::lock_guard timer_lock{timer_mutex_};
  collect();

  std::unique_lock lock{mutex_};
  const Clock::time_point now = Clock::now();
  scheduler_.review_budget(now);
  const Clock::duration fruitless = scheduler_.fruitless_for(now);
  const bool lingers =
      scheduler_.budget().allows_searches() &&
      std::min(scheduler_.since_last_search(now), now - search_expected_at_.load()) < lingering;
  const bool is_done = scheduler_.needs_timing() ? fruitless > patience_ : !lingers;
  if (is_timing_ && is_wanted_ && is_done) {
    is_wanted_ = false;
    // A program with long pauses must not lose its launches in flight at every one.
    if (scheduler_.needs_timing()) patience_ *= 2;
  }
  const bool was_timing = is_timing_;
  const bool is_wanted = is_wanted_;
  // Polling holds up launches, so it is no more frequent than the searches need.
  delay_ = std::chrono::duration_cast<Worker::Pause>(
      std::clamp<Clock::duration>(scheduler_.tolerable_delay(now), 50us, 2ms));
  if (!is_wanted) is_timing_ = false;
  lock.unlock();

  if (is_wanted) {
    if (was_timing) return fruitless < 50ms ? delay_ : std::max<Worker::Pause>(delay_, 1ms);
    start_timing();
    return 50us;
  }
  if (was_timing) stop_timing();
  if (clock_ == Timer::Events || tracer_->drain()) return Worker::until_woken;
  // The kernels in flight may take microseconds or hours.
  return std::clamp(std::chrono::duration_cast<Worker::Pause>(fruitless), Worker::Pause{200us},
                    Worker::Pause{1s});
}

void Learner::collect() {
  if (!is_timing_) return;
  try {
    if (clock_ == Timer::Cupti) tracer_->poll(delay_);
  } catch (const DeviceError& error) {
    stop_timing();
    fall_back_on_events(error);
  }
  if (clock_ == Timer::Events && stopwatch_) on_records(stopwatch_->collect());

  // Launches wait for the lock, so a backlog is taken in a piece at a time.
  constexpr std::size_t most_at_once = 128;
  const std::vector<LaunchRecord> records = take_inbox();
  for (std::span rest{records}; !rest.empty();) {
    const std::span piece = rest.first(std::min(rest.size(), most_at_once));
    rest = rest.subspan(piece.size());
    if (piece.data() != records.data()) std::this_thread::yield();
    const std::lock_guard lock{mutex_};
    scheduler_.on_records(piece, Clock::now());
  }
  review();
}

/// Launches do not wait for the statistics, which take far longer than a launch does.
void Learner::review() {
  std::unique_lock lock{mutex_};
  for (LearningTask* task : std::vector{scheduler_.open_tasks()}) {
    std::optional<LearningScheduler::Review> review = scheduler_.begin_review(*task);
    if (!review) continue;
    lock.unlock();
    review->search.review();
    lock.lock();
    scheduler_.end_review(std::move(*review));
  }
  scheduler_.close_finished(Clock::now());
  const std::vector<LearningTask*> finished = scheduler_.take_finished();
  unsaved_.insert(unsaved_.end(), finished.begin(), finished.end());
  lock.unlock();
  if (!finished.empty()) saver_.wake();
}

std::vector<LaunchRecord> Learner::take_inbox() {
  const std::lock_guard lock{inbox_mutex_};
  return std::exchange(inbox_, {});
}

void Learner::start_timing() {
  try {
    if (clock_ == Timer::Cupti) tracer_->start(*this);
  } catch (const DeviceError& error) {
    fall_back_on_events(error);
  }
  const std::lock_guard lock{mutex_};
  scheduler_.restart(Clock::now());
  is_timing_ = true;
}

void Learner::fall_back_on_events(const DeviceError& cause) {
  why_no_tracing_ = cause.what();
  has_notice_ = true;
  const std::lock_guard lock{mutex_};
  clock_ = Timer::Events;
  scheduler_.start_over(Clock::now());
}

void Learner::stop_timing() {
  if (clock_ == Timer::Cupti) tracer_->stop();
  take_inbox();
  const std::lock_guard lock{mutex_};
  scheduler_.restart(Clock::now());
}

/// A task is settled only after this, so a worker that sees `learned` may die without loss.
Worker::Pause Learner::save_finished() {
  std::unique_lock lock{mutex_};
  std::vector<LearningTask*> tasks = std::exchange(unsaved_, {});
  std::ranges::sort(tasks);
  tasks.erase(std::ranges::unique(tasks).begin(), tasks.end());
  std::vector<Outcome> outcomes;
  std::ranges::transform(tasks, std::back_inserter(outcomes),
                         [](const LearningTask* task) { return outcome_of(*task); });
  lock.unlock();
  try {
    if (options_.output_sizes && !outcomes.empty()) {
      save_profile(learned_profile(outcomes), options_.output_file);
    }
  } catch (const Error& error) {
    if (!std::exchange(has_failed_to_save_, true)) {
      log_.warning(
          fmt::format("{}. Learning goes on, and finalize() will try again", error.what()));
    }
  }
  lock.lock();
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (outcomes[i].result) tasks[i]->settle();
  }
  return Worker::until_woken;
}

Conclusion Learner::conclude() {
  if (collector_.was_left_behind()) return {};
  const std::vector<LearningTask*> tasks = tasks_.all();
  const std::lock_guard timer_lock{timer_mutex_};
  collect();

  const std::lock_guard lock{mutex_};
  const Clock::time_point now = Clock::now();
  scheduler_.close_all(now);
  // The caller is about to save them all, even those that the saver is in the middle of. The two
  // lists may hold tasks that are newer than `tasks`.
  for (LearningTask* task : scheduler_.take_finished()) task->settle();
  for (LearningTask* task : std::exchange(unsaved_, {})) task->settle();
  for (LearningTask* task : tasks) {
    task->settle();
    scheduler_.take_savings(*task);
  }
  Conclusion conclusion = conclusion_of(tasks, scheduler_.totals(), scheduler_.account(now));
  conclusion.progress = SavedProgress::take_updates(tasks);
  return conclusion;
}

}  // namespace launchfit::detail::inline service
