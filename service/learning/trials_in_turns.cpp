// Which crowded lesson has the GPU's throughput measured for it.

#include <algorithm>

#include "service/learning/trials.hpp"

namespace launchfit::detail {

double Trials::priority_of(const Study& study) const {
  // A safeguard is short, and a slow size would already have swollen its kernel's share.
  constexpr double weight_of_a_safeguard = 2.5;
  return share_of(study) * (study.is_a_safeguard() ? weight_of_a_safeguard : 1);
}

/// A lesson goes ahead only a few times, in case its launches are too few to fill a turn.
bool Trials::goes_ahead(const Study& waiting, const Study& running) const {
  return !running.is_a_safeguard() && waiting.timed_launches >= 32 &&
         waiting.times_gone_ahead < 3 && priority_of(waiting) > 1.25 * priority_of(running);
}

Lesson& Trials::first_in_line(Lesson& asking) const {
  Lesson* first = &asking;
  for (Lesson* lesson : open_) {
    const Study& study = *lesson->study;
    const bool is_waiting =
        study.is_crowded && !is_paused(study) &&
        asking.study->last_asked - study.last_asked < std::chrono::milliseconds{100};
    if (is_waiting && priority_of(study) > priority_of(*first->study)) first = lesson;
  }
  return *first;
}

std::size_t Trials::take_turn(Lesson& lesson) {
  constexpr int patience = 256;
  Contest& contest = lesson.study->contest;
  if (on_stage_ != nullptr && goes_ahead(*lesson.study, *on_stage_->study)) {
    ++lesson.study->times_gone_ahead;
    leave_stage(*on_stage_);
  }
  if (on_stage_ == nullptr) {
    on_stage_ = &first_in_line(lesson);
    asked_of_others_ = 0;
  }
  if (on_stage_ != &lesson) {
    // Waiting for its turn is no sign that a check is in vain.
    lesson.study->last_useful_launch = traced_launches_;
    if (++asked_of_others_ < patience * std::ssize(open_)) return contest.best();
    leave_stage(*on_stage_);
  }
  on_stage_ = &lesson;
  asked_of_others_ = 0;
  if (const std::optional<std::size_t> running = turns_.candidate()) return *running;
  const std::size_t candidate = contest.next();
  turns_.begin(candidate);
  return candidate;
}

void Trials::advance_turns() {
  if (on_stage_ == nullptr) return;
  if (const std::optional<Turns::Result> result = turns_.advance()) {
    on_stage_->study->contest.add(result->candidate, result->time_us);
    on_stage_->study->contest.spend(result->candidate, result->busy_us);
    on_stage_->study->has_news = true;
  }
}

void Trials::leave_stage(const Lesson& lesson) {
  if (on_stage_ != &lesson) return;
  turns_.abandon();
  on_stage_ = nullptr;
}

}  // namespace launchfit::detail
