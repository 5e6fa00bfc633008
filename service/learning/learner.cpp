#include "service/learning/learner.hpp"

#include <utility>

#include <spdlog/fmt/fmt.h>

#include "profiles/src/save.hpp"

namespace launchfit::detail {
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

Learner::Found Learner::locate(const Answer& planned, const Request& request) {
  Lesson* const lesson = lessons_.find({&planned.plan(), planned.cell()});
  const Launch* const served = lesson == nullptr ? nullptr : lesson->served.load();
  if (served == nullptr) return {lesson, nullptr, planned};
  return {lesson, served,
          planner_.answer(planned.plan(), planned.cell(), request.dynamic_memory, served)};
}

Launch Learner::hand_out(const Found& found, const Request& request, bool has_stream) {
  if (clock_ == Timer::Events) {
    report_no_tracing();
    if (!has_stream) return best(found, request);
  }
  if (found.lesson != nullptr) return run_lesson(found, request, has_stream);
  const Launch plain = found.start.launch(request);  // A request that throws starts no lesson.
  if (lessons_.add(found.start, plain) == nullptr) return plain;
  return run_lesson(locate(found.start, request), request, has_stream);
}

Launch Learner::run_lesson(const Found& found, const Request& request, bool has_stream) {
  const Answer& start = found.start;
  const Launch plain = start.launch(request);
  Lesson& lesson = *found.lesson;
  const std::optional<Study::Purpose> due = count_look_up(found);
  if (!due && lesson.state != Lesson::State::Open) return plain;
  const bool searches = due == Study::Purpose::Search;
  const Clock::time_point began_at = due ? Clock::now() : Clock::time_point{};
  std::unique_ptr<Study> study = searches ? make_search(start, request) : nullptr;

  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock || lesson.served != found.served) {
    if (searches) lesson.look_ups_to_open = 0;
    return plain;
  }
  if (due == Study::Purpose::Check) {
    study = std::make_unique<Study>(check_candidates(start.fit(), start.baseline()),
                                    Study::Purpose::Check, request.dynamic_memory,
                                    lesson.is_crowded || is_shared(start));
  }
  if (study) {
    progress_.recall(lesson);
    trials_.open(lesson, std::move(study), Clock::now());
    trials_.charge(Clock::now() - began_at);
    // It may be polling too seldom for this one.
    if (is_timing_) collector_.wake();
  }
  if (lesson.state != Lesson::State::Open) return plain;
  if (!trials_.is_paused(*lesson.study)) want_timing();
  const bool is_seen = clock_ == Timer::Events ? has_stream : !tracer_->thread_is_capturing();
  if (!is_timing_ || !is_seen) return Trials::best(lesson, start, request);
  return trials_.hand_out(lesson, start, request, std::this_thread::get_id(), Clock::now());
}

Launch Learner::best(const Found& found, const Request& request) {
  const auto& [lesson, served, start] = found;
  if (lesson != nullptr && lesson->state == Lesson::State::Open) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (lock && lesson->state == Lesson::State::Open) return Trials::best(*lesson, start, request);
  }
  return start.launch(request);
}

/// Gives what is due to open, if anything.
std::optional<Study::Purpose> Learner::count_look_up(const Found& found) {
  Lesson& lesson = *found.lesson;
  const Origin origin = found.start.fit().launch.origin;
  const Lesson::State state = lesson.state;
  if (state == Lesson::State::Settled) {
    // A look-up for more memory than the result allows is served another size.
    return origin == Origin::Learned ? count_settled_look_up(lesson) : std::nullopt;
  }
  const std::int64_t count = ++lesson.unsettled_look_ups;
  if (state != Lesson::State::Parked) return std::nullopt;
  // Sizes from other work get no checks here. A search's first samples stand in for one, whatever
  // the budget.
  const bool needs_check = (origin == Origin::Borrowed || origin == Origin::Learned) &&
                           (count == 1 || lesson.schedule.has_fallen_behind(count));
  const bool is_due = needs_check
                          ? lesson.look_ups_to_open.exchange(-1) >= 0
                          : trials_.budget().allows_searches() && lesson.look_ups_to_open-- == 0;
  return is_due ? std::optional{Study::Purpose::Search} : std::nullopt;
}

std::optional<Study::Purpose> Learner::count_settled_look_up(Lesson& lesson) {
  using Due = CheckSchedule::Due;
  const Due due = lesson.schedule.count_look_up(round_of_checks_);
  if (due == Due::No) return std::nullopt;
  if (due != Due::Urgent && !trials_.budget().allows_routine_checks()) {
    lesson.schedule.postpone();
    return std::nullopt;
  }
  if (due != Due::WithOthers) ++round_of_checks_;
  return Study::Purpose::Check;
}

std::unique_ptr<Study> Learner::make_search(const Answer& start, const Request& request) {
  // Timing starts meanwhile, since nothing waits for it.
  search_expected_at_ = Clock::now();
  want_timing();
  const Plan& plan = start.plan();
  const std::unique_ptr<ILoadedKernel> loaded = planner_.load(*plan.kernel, *plan.gpu);
  const LaunchRules rules{plan.gpu->description, *plan.kernel, *loaded, request.dynamic_memory};
  const double sharers = is_shared(start) ? busy_threads(start.cell().usage_start) : 1;
  KnownSizes known{start.fit(), {}, lessons_.neighbours_winners({&plan, start.cell()})};
  // Sizes that were measured on other work must show anew that they beat the baseline.
  const Origin origin = start.fit().launch.origin;
  if (origin == Origin::Borrowed || origin == Origin::Learned) {
    known.favourite = std::exchange(known.incumbent, start.baseline());
  } else if (plan.kernel->own_sizes) {
    known.suggestions.push_back(start.baseline().launch);
  }
  return std::make_unique<Study>(make_candidates(rules.for_learning(), *plan.kernel, plan.resources,
                                                 known, items_of(request.size), sharers),
                                 Study::Purpose::Search, request.dynamic_memory, is_shared(start));
}

bool Learner::is_shared(const Answer& start) const {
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
  trials_.on_launch(record.id, record.kernel, launch, std::this_thread::get_id());
  lock.unlock();
  stopwatch_->time(stream, record, [&] { body(launch); });
}

void Learner::on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes) {
  const std::lock_guard lock{mutex_};
  trials_.on_launch(id, kernel, sizes, std::this_thread::get_id());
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
  return trials_.is_waiting_for_budget() ? longest_while_waiting : pause;
}

/// On this thread, so that no look-up waits for the file, and before timing first starts.
void Learner::recall_progress() {
  if (!progress_.load()) return;
  const std::lock_guard lock{mutex_};
  for (Lesson* lesson : trials_.open_lessons()) progress_.recall(*lesson);
}

Worker::Pause Learner::tend_timing() {
  // So that a search which opens just after another has ended loses no launches to a restart.
  constexpr auto lingering = 30ms;
  const std::lock_guard timer_lock{timer_mutex_};
  collect();

  std::unique_lock lock{mutex_};
  const Clock::time_point now = Clock::now();
  trials_.review_budget(now);
  const Clock::duration fruitless = trials_.fruitless_for(now);
  const bool lingers =
      trials_.budget().allows_searches() &&
      std::min(trials_.since_last_search(now), now - search_expected_at_.load()) < lingering;
  const bool is_done = trials_.needs_timing() ? fruitless > patience_ : !lingers;
  if (is_timing_ && is_wanted_ && is_done) {
    is_wanted_ = false;
    // A program with long pauses must not lose its launches in flight at every one.
    if (trials_.needs_timing()) patience_ *= 2;
  }
  const bool was_timing = is_timing_;
  const bool is_wanted = is_wanted_;
  // Polling holds up launches, so it is no more frequent than the searches need.
  delay_ = std::chrono::duration_cast<Worker::Pause>(
      std::clamp<Clock::duration>(trials_.tolerable_delay(now), 50us, 2ms));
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
    trials_.on_records(piece, Clock::now());
  }
  review();
}

/// Launches do not wait for the statistics, which take far longer than a launch does.
void Learner::review() {
  std::unique_lock lock{mutex_};
  for (Lesson* lesson : std::vector{trials_.open_lessons()}) {
    std::optional<Trials::Review> review = trials_.begin_review(*lesson);
    if (!review) continue;
    lock.unlock();
    review->contest.review();
    lock.lock();
    trials_.end_review(std::move(*review));
  }
  trials_.close_finished(Clock::now());
  const std::vector<Lesson*> finished = trials_.take_finished();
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
  trials_.restart(Clock::now());
  is_timing_ = true;
}

void Learner::fall_back_on_events(const DeviceError& cause) {
  why_no_tracing_ = cause.what();
  has_notice_ = true;
  const std::lock_guard lock{mutex_};
  clock_ = Timer::Events;
  trials_.start_over(Clock::now());
}

void Learner::stop_timing() {
  if (clock_ == Timer::Cupti) tracer_->stop();
  take_inbox();
  const std::lock_guard lock{mutex_};
  trials_.restart(Clock::now());
}

/// A lesson is settled only after this, so a worker that sees `learned` may die without loss.
Worker::Pause Learner::save_finished() {
  std::unique_lock lock{mutex_};
  std::vector<Lesson*> lessons = std::exchange(unsaved_, {});
  std::ranges::sort(lessons);
  lessons.erase(std::ranges::unique(lessons).begin(), lessons.end());
  std::vector<Outcome> outcomes;
  std::ranges::transform(lessons, std::back_inserter(outcomes),
                         [](const Lesson* lesson) { return outcome_of(*lesson); });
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
  for (std::size_t i = 0; i < lessons.size(); ++i) {
    if (outcomes[i].result) lessons[i]->settle();
  }
  return Worker::until_woken;
}

Conclusion Learner::conclude() {
  if (collector_.was_left_behind()) return {};
  const std::vector<Lesson*> lessons = lessons_.all();
  const std::lock_guard timer_lock{timer_mutex_};
  collect();

  const std::lock_guard lock{mutex_};
  const Clock::time_point now = Clock::now();
  trials_.close_all(now);
  // The caller is about to save them all, even those that the saver is in the middle of. The two
  // lists may hold lessons that are newer than `lessons`.
  for (Lesson* lesson : trials_.take_finished()) lesson->settle();
  for (Lesson* lesson : std::exchange(unsaved_, {})) lesson->settle();
  for (Lesson* lesson : lessons) {
    lesson->settle();
    trials_.take_savings(*lesson);
  }
  Conclusion conclusion = conclusion_of(lessons, trials_.totals(), trials_.account(now));
  conclusion.progress = SavedProgress::take_updates(lessons);
  return conclusion;
}

}  // namespace launchfit::detail
