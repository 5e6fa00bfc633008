#include "service/src/worker.hpp"

#include <unistd.h>

#include <atomic>
#include <bit>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>

#include "service/device/exit_guard.hpp"
#include "support/background_thread.hpp"

namespace launchfit::detail::inline service {

struct Worker::State {
  State(const Log& given_log, std::function<Pause()> given_step)
      : log(given_log), step(std::move(given_step)) {}

  void run() {
    std::unique_lock lock{mutex};
    while (!stopping) {
      woken = false;
      lock.unlock();
      const Pause pause = take_step();
      lock.lock();
      alarm.wait_for(lock, pause, [this] { return woken || stopping; });
    }
  }

  Pause take_step() {
    const BackgroundWork work;
    Pause pause = until_woken;
    if (!work.may_run()) return pause;
    try {
      pause = step();
    } catch (const std::exception& error) {
      log.error(std::string{"background work failed: "} + error.what());
    }
    // Early steps are the ones that make libraries register their clean-up.
    if (std::has_single_bit(++steps)) watch_for_exit();
    return pause;
  }

  const Log& log;
  const std::function<Pause()> step;
  std::atomic<pid_t> started_in{0};
  std::mutex mutex;
  std::condition_variable alarm;
  std::uint64_t steps = 0;
  bool woken = false;
  bool stopping = false;
  std::thread thread;
};

Worker::Worker(const Log& log, std::function<Pause()> step)
    : state_(std::make_unique<State>(log, std::move(step))) {}

Worker::~Worker() {
  stop();
  // Destroying what a thread of the parent was waiting on would block.
  if (was_left_behind()) std::ignore = state_.release();
}

void Worker::wake() {
  if (was_left_behind()) return;
  const std::lock_guard lock{state_->mutex};
  state_->woken = true;
  state_->alarm.notify_one();
  if (state_->stopping || state_->thread.joinable() || is_exiting()) return;
  state_->started_in = ::getpid();
  state_->thread = start_background_thread([state = state_.get()] { state->run(); });
}

void Worker::stop() {
  if (was_left_behind()) return;
  {
    const std::lock_guard lock{state_->mutex};
    state_->stopping = true;
    state_->alarm.notify_one();
  }
  if (state_->thread.joinable()) state_->thread.join();
}

bool Worker::was_left_behind() const {
  const pid_t owner = state_->started_in;
  return owner != 0 && owner != ::getpid();
}

}  // namespace launchfit::detail::inline service
