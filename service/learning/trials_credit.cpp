// Which lesson and candidate each launch counts for.

#include <algorithm>

#include "service/learning/trials.hpp"

namespace launchfit::detail {
namespace {

bool shares_the_gpu(const LaunchRecord& record, std::span<const LaunchRecord> nearby) {
  const std::int64_t slight_ns = (record.end_ns - record.start_ns) / 10;
  return std::ranges::any_of(nearby, [&](const LaunchRecord& other) {
    return other.stream != record.stream && other.device == record.device &&
           std::min(other.end_ns, record.end_ns) - std::max(other.start_ns, record.start_ns) >
               slight_ns;
  });
}

}  // namespace

void Trials::on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes,
                       std::thread::id thread) {
  count_launch();
  Note note{.id = id, .epoch = turns_.note_launch()};
  if (Ticket* const ticket = ledger_.used_by(kernel, sizes, thread)) {
    Study& study = *ticket->lesson->study;
    ++study.credited_launches;
    study.launched[ticket->candidate] = sizes;
    note.lesson = ticket->lesson;
    note.study = study.serial;
    note.candidate = static_cast<std::uint16_t>(ticket->candidate);
    note.log_items = ticket->log_items;
    note.is_first = ticket->launches == 0;
    ticket->launches = 1;
    const bool is_measured = study.method != Study::Method::Turns || note.lesson == on_stage_;
    if (is_measured && !study.is_check()) ++note.lesson->launches;
  } else if (Ticket* const ignored = ledger_.ignored_by(kernel, thread)) {
    ignored->launches = 1;
    Study& study = *ignored->lesson->study;
    ++study.launches_with_other_sizes;
    study.miss(ignored->candidate);
    if (ignored->lesson == on_stage_ && turns_.candidate() == ignored->candidate) turns_.abandon();
  }
  ledger_.note(note);
}

void Trials::on_records(std::span<const LaunchRecord> records, Clock::time_point now) {
  constexpr std::size_t reach = 32;
  totals_.add(records);
  const std::size_t first = recent_.size();
  recent_.insert(recent_.end(), records.begin(), records.end());
  for (std::size_t i = first; i < recent_.size(); ++i) {
    const std::size_t from = i - std::min(i, reach);
    credit(recent_[i], std::span{recent_}.subspan(from, std::min(2 * reach, recent_.size() - from)),
           now);
  }
  recent_.erase(recent_.begin(),
                recent_.end() - std::min<std::ptrdiff_t>(std::ssize(recent_), reach));
  advance_turns();
  for (Lesson* lesson : open_) {
    if (lesson->study->method == Study::Method::Undecided)
      lesson->study->choose_method(load_for(*lesson));
  }
}

void Trials::count_launch() {
  ++traced_launches_;
  allowance_ -= 1;
}

void Trials::credit(const LaunchRecord& record, std::span<const LaunchRecord> nearby,
                    Clock::time_point now) {
  const std::optional<Note> noted = ledger_.take_note(record.id);
  const Note note = noted.value_or(Note{});
  if (!noted) count_launch();
  const bool is_current =
      note.lesson != nullptr && note.lesson->study && note.lesson->study->serial == note.study;
  const double time_us = duration_us(record);
  Turns::Role role = Turns::Role::Bystander;
  if (is_current && time_us > 0) {
    Study& study = *note.lesson->study;
    ++study.timed_launches;
    study.timed_us += time_us;
    switch (study.method) {
      case Study::Method::Alone:
        study.contest.spend(note.candidate, time_us);
        if (note.is_first)
          credit_alone(*note.lesson, note, time_us, shares_the_gpu(record, nearby), now);
        break;
      case Study::Method::Undecided: gain(study, time_us, now); break;
      case Study::Method::Batches: credit_in_batch(study, note, time_us, now); break;
      case Study::Method::Turns:
        if (note.lesson != on_stage_) break;
        role = turns_.candidate() == note.candidate ? Turns::Role::Candidate
                                                    : Turns::Role::OtherCandidate;
        if (role == Turns::Role::Candidate) gain(study, time_us, now);
        break;
    }
  }
  turns_.add(record, noted ? std::optional{note.epoch} : std::nullopt, role,
             totals_.weight(record.kernel));
}

void Trials::credit_alone(Lesson& lesson, const Note& note, double time_us, bool overlapped,
                          Clock::time_point now) {
  Study& study = *lesson.study;
  gain(study, time_us, now);
  if (!overlapped) {
    study.overlaps = std::max(0, study.overlaps - 2);
    study.contest.add(note.candidate, {time_us, note.log_items});
    return;
  }
  study.contest.defer(note.candidate);
  if (study.overlaps <= overlaps_to_pause) study.overlapping_since = now;
  study.overlaps = std::min(study.overlaps + 1, 4 * overlaps_to_pause);
  // Long enough for the usage to have caught up with new threads. If it has not, this is one thread
  // with several streams, or a fixed usage.
  if (study.last_asked - study.overlapping_since < std::chrono::milliseconds{250}) return;
  study.start_again_crowded();
  study.recall(lesson.progress);
}

void Trials::credit_in_batch(Study& study, const Note& note, double time_us,
                             Clock::time_point now) {
  Timing timing = study.cost_under_load(note.candidate, time_us);
  timing.log_items = note.log_items;
  study.contest.spend(note.candidate, timing.time);
  if (!note.is_first) return;
  gain(study, time_us, now);
  if (const std::optional<Timing> mean = study.batches.add(note.candidate, timing))
    study.contest.add(note.candidate, *mean);
}

/// A useful time pays for timing a few hundred other launches, and a long kernel's for more.
void Trials::gain(Study& study, double time_us, Clock::time_point now) {
  study.last_useful_launch = traced_launches_;
  last_gain_ = now;
  if (study.is_check() || is_paused(study)) return;
  constexpr double least_gain = 300;
  const double earned = std::max(least_gain, time_us);
  allowance_ = std::max(allowance_, std::min(allowance_ + earned, full_allowance + earned));
  last_search_ = now;
}

}  // namespace launchfit::detail
