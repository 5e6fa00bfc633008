#include "support/watchdog.hpp"

#include <memory>
#include <utility>

#include "support/background_thread.hpp"

namespace launchfit::detail::inline support {

Watchdog::Watchdog() : thread_(start_background_thread([this] { count_down(); })) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock{mutex_};
    is_ending_ = true;
  }
  ending_.notify_one();
  thread_.join();
}

void Watchdog::count_down() {
  constexpr std::chrono::duration<double> tick{0.05};
  std::unique_lock lock{mutex_};
  while (!ending_.wait_for(lock, tick, [this] { return is_ending_; })) {
    // The work began at some point within the first tick, so that one does not count.
    if (on_overdue_ != nullptr && seconds_left_ <= 0) (*std::exchange(on_overdue_, nullptr))();
    seconds_left_ -= tick.count();
  }
}

void Watchdog::set(double seconds, const std::function<void()>* on_overdue) {
  const std::lock_guard lock{mutex_};
  seconds_left_ = seconds;
  on_overdue_ = on_overdue;
}

void Watchdog::watch(double seconds, const std::function<void()>& work,
                     const std::function<void()>& on_overdue) {
  const auto disarm = [](Watchdog* self) { self->set(0, nullptr); };
  const std::unique_ptr<Watchdog, decltype(disarm)> armed{this};
  set(seconds, &on_overdue);
  work();
}

}  // namespace launchfit::detail::inline support
