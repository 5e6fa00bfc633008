// Which lesson has the GPU's throughput measured for it.

#include "service/learning/trials.hpp"

namespace launchfit::detail {

std::size_t Trials::take_turn(Lesson& lesson) {
  constexpr int patience = 256;
  Contest& contest = lesson.study->contest;
  if (on_stage_ == nullptr) on_stage_ = &lesson;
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
    on_stage_->study->contest.add(result->candidate, {result->time_us});
    on_stage_->study->contest.spend(result->candidate, result->busy_us);
  }
}

void Trials::leave_stage(const Lesson& lesson) {
  if (on_stage_ != &lesson) return;
  turns_.abandon();
  on_stage_ = nullptr;
}

}  // namespace launchfit::detail
