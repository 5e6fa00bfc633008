#include "service/src/worker.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>

namespace launchfit::detail {
namespace {

/// A thread inherits the mask that its maker has.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all{};
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

struct Worker::State {
  State(const Log& given_log, std::function<Pause()> given_step)
      : log(given_log), step(std::move(given_step)) {}

  void run() {
    std::unique_lock lock{mutex};
    while (!stopping) {
      woken = false;
      lock.unlock();
      Pause pause = until_woken;
      try {
        pause = step();
      } catch (const std::exception& error) {
        log.error(std::string{"background work failed: "} + error.what());
      }
      lock.lock();
      alarm.wait_for(lock, pause, [this] { return woken || stopping; });
    }
  }

  const Log& log;
  const std::function<Pause()> step;
  std::atomic<pid_t> started_in{0};
  std::mutex mutex;
  std::condition_variable alarm;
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
  if (state_->stopping || state_->thread.joinable()) return;
  const SignalsBlocked blocked;
  state_->started_in = ::getpid();
  state_->thread = std::thread{&State::run, state_.get()};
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

}  // namespace launchfit::detail
