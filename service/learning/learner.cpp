#include "service/learning/learner.hpp"

#include <utility>

#include <spdlog/fmt/fmt.h>

#include "profiles/src/save.hpp"

namespace launchfit::detail {
namespace {

using namespace std::chrono_literals;

constexpr int most_lessons = 4096;

}  // namespace

Learner::Learner(const Options& options, const Log& log, Planner& planner, IPlatform& platform)
    : options_(options),
      log_(log),
      planner_(planner),
      platform_(platform),
      stopwatch_(platform.make_stopwatch()) {}

void Learner::stop() {
  if (collector_.was_left_behind()) return;
  collector_.stop();
  saver_.stop();
  if (is_timing_.exchange(false)) stop_timing();
  if (std::exchange(needs_release_, false)) tracer_->release();
}

Lesson* Learner::find(const Answer& start) const {
  const Entry* const known = lessons_.find({&start.plan(), start.cell()});
  return known == nullptr ? nullptr : &known->lesson;
}

Lesson* Learner::lesson_for(const Answer& start, const Request& request, bool has_stream) {
  Lesson* lesson = find(start);
  if (clock_ == Timer::Events && !has_stream) return lesson;
  if (lesson == nullptr) lesson = add_lesson(start);
  const bool is_due = lesson != nullptr && lesson->state == Lesson::State::Parked &&
                      lesson->look_ups_to_open-- == 0;
  if (is_due) open(*lesson, start, request);
  return lesson;
}

Lesson* Learner::add_lesson(const Answer& start) {
  if (lesson_count_ > most_lessons) return nullptr;
  const Lesson::Key key{&start.plan(), start.cell()};
  std::unique_lock lock{table_mutex()};
  if (const Entry* const first = lessons_.find(key)) return &first->lesson;
  if (lesson_count_++ < most_lessons) return &lessons_.put(key, start.fit().launch).lesson;
  const bool is_news = lesson_count_ == most_lessons + 1;
  lock.unlock();
  if (is_news) {
    log_.warning(
        fmt::format("{} bands are being learned, which is the most for one run. The next "
                    "run will go on with the rest",
                    most_lessons));
  }
  return nullptr;
}

void Learner::open(Lesson& lesson, const Answer& start, const Request& request) {
  const Plan& plan = start.plan();
  const std::unique_ptr<ILoadedKernel> loaded = planner_.load(*plan.kernel, *plan.gpu);
  const LaunchRules rules{plan.gpu->description, *plan.kernel, *loaded, request.dynamic_memory};
  auto study = std::make_unique<Study>(
      make_candidates(rules.for_learning(), *plan.kernel, plan.resources, start.fit(),
                      items_of(request.size)),
      loaded->id(), request.dynamic_memory,
      planner_.gpus().counts_threads(*plan.gpu) && start.cell().usage_start > 0);

  std::unique_lock lock{mutex_};
  const bool is_first_look_up = kernel_ids_.emplace(&plan, loaded->id()).second;
  trials_.open(lesson, std::move(study), Clock::now());
  want_timing(lock, is_first_look_up);
}

/// A kernel's first look-up has had to load it, and may wait a little longer. Otherwise a short
/// job would be over before CUPTI had started.
void Learner::want_timing(std::unique_lock<BriefMutex>& lock, bool wait) {
  if (!std::exchange(is_wanted_, true)) collector_.wake();
  if (wait) timing_started_.wait_for(lock, 500ms, [this] { return is_timing_.load(); });
}

Launch Learner::hand_out(Lesson& lesson, const Answer& start, const Request& request,
                         bool has_stream) {
  if (lesson.state == Lesson::State::Open && (has_stream || clock_ != Timer::Events)) {
    std::unique_lock lock{mutex_};
    const bool is_open = lesson.state == Lesson::State::Open;
    if (is_open) want_timing(lock, false);
    const bool is_seen =
        clock_ == Timer::Events ? has_stream : is_timing_ && !tracer_->thread_is_capturing();
    if (is_open && is_timing_ && is_seen) {
      return trials_.hand_out(lesson, start, request, std::this_thread::get_id(), Clock::now());
    }
  }
  return best(lesson, start, request);
}

Launch Learner::best(const Lesson& lesson, const Answer& start, const Request& request) {
  if (lesson.state == Lesson::State::Open) {
    const std::lock_guard lock{mutex_};
    if (lesson.state == Lesson::State::Open) return Trials::best(lesson, start, request);
  }
  const Lesson::State state = lesson.state;
  const bool has_result = (state == Lesson::State::Saving || state == Lesson::State::Settled) &&
                          request.dynamic_memory <= lesson.result.dynamic_memory;
  return has_result ? start.with(lesson.result.fit).launch(request) : start.launch(request);
}

void Learner::time(const Plan& plan, CUstream_st* stream, const Launch& launch,
                   const LaunchBody& body) {
  std::unique_lock lock{mutex_};
  const auto known = kernel_ids_.find(&plan);
  const LaunchRecord record{
      .id = ++event_launches_,
      .kernel = known != kernel_ids_.end() ? known->second : reinterpret_cast<KernelId>(&plan),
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

/// The host's log sink may call the service, so it hears nothing while a lock is held.
Worker::Pause Learner::step() {
  Warnings notices{options_};
  const Worker::Pause pause = tend_timing(notices);
  notices.write_to(log_);
  return pause;
}

Worker::Pause Learner::tend_timing(Warnings& notices) {
  // So that one kernel settling just before the next starts does not cost a restart.
  constexpr auto lingering = 30ms;
  const std::lock_guard timer_lock{timer_mutex_};
  collect();

  std::unique_lock lock{mutex_};
  const Clock::duration fruitless = trials_.fruitless_for(Clock::now());
  if (is_timing_ && is_wanted_ && fruitless > (trials_.any_open() ? patience_ : lingering)) {
    is_wanted_ = false;
    // A program with long pauses must not restart CUPTI after every one.
    if (trials_.any_open()) patience_ *= 2;
  }
  const bool was_timing = is_timing_;
  const bool is_wanted = is_wanted_;
  // Polling holds up launches, and a turn's throughput is most telling when they are not.
  const Worker::Pause eager = trials_.is_taking_turns() ? 400us : 50us;
  if (!is_wanted) is_timing_ = false;
  lock.unlock();

  if (is_wanted) {
    if (!was_timing) start_timing(notices);
    return fruitless < 50ms || !was_timing ? eager : 1ms;
  }
  if (was_timing) {
    stop_timing();
    return 5ms;
  }
  if (needs_release_) needs_release_ = !tracer_->release();
  return needs_release_ ? 100ms : Worker::until_woken;
}

void Learner::collect() {
  if (!is_timing_) return;
  if (clock_ == Timer::Cupti) {
    tracer_->poll();
  } else if (stopwatch_) {
    on_records(stopwatch_->collect());
  }
  const std::vector<LaunchRecord> records = take_inbox();
  const std::lock_guard lock{mutex_};
  trials_.on_records(records, Clock::now());
  const std::vector<Lesson*> finished = trials_.take_finished();
  unsaved_.insert(unsaved_.end(), finished.begin(), finished.end());
  if (!finished.empty()) saver_.wake();
}

std::vector<LaunchRecord> Learner::take_inbox() {
  const std::lock_guard lock{inbox_mutex_};
  return std::exchange(inbox_, {});
}

void Learner::start_timing(Warnings& notices) {
  if (clock_ != Timer::Events) {
    try {
      if (!tracer_) tracer_ = platform_.make_tracer();
      tracer_->start(*this);
      clock_ = Timer::Cupti;
    } catch (const DeviceError& error) {
      clock_ = Timer::Events;
      notices.notice(
          fmt::format("cannot trace launches: {}. Sizes are served as usual, and only "
                      "kernels that go through KernelHandle::launch are learned",
                      error.what()));
      const std::lock_guard lock{mutex_};
      trials_.start_over();
    }
    needs_release_ = tracer_ != nullptr;
  }
  const std::lock_guard lock{mutex_};
  trials_.restart(Clock::now());
  is_timing_ = true;
  timing_started_.notify_all();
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
  const std::vector<Lesson*> lessons = std::exchange(unsaved_, {});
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
  for (Lesson* lesson : lessons) lesson->state = Lesson::State::Settled;
  return Worker::until_woken;
}

std::vector<Outcome> Learner::conclude() {
  if (collector_.was_left_behind()) return {};
  const std::vector<const Entry*> entries = lessons_.snapshot();
  const std::lock_guard timer_lock{timer_mutex_};
  collect();

  const std::lock_guard lock{mutex_};
  trials_.close_all();
  // The caller is about to save them all.
  for (Lesson* lesson : trials_.take_finished()) lesson->state = Lesson::State::Settled;
  for (Lesson* lesson : std::exchange(unsaved_, {})) lesson->state = Lesson::State::Settled;
  std::vector<Outcome> outcomes;
  std::ranges::transform(entries, std::back_inserter(outcomes),
                         [](const Entry* entry) { return outcome_of(entry->lesson); });
  return outcomes;
}

}  // namespace launchfit::detail
