#pragma once

#include <pthread.h>

#include <chrono>
#include <ctime>

namespace launchfit::detail::inline service {

/// For sections that are far shorter than a sleep and a wake-up. A waiter spins a little first.
class BriefMutex {
 public:
  BriefMutex() = default;
  BriefMutex(const BriefMutex&) = delete;
  BriefMutex& operator=(const BriefMutex&) = delete;
  ~BriefMutex() = default;

  void lock() {
    if (!lock_by_spinning()) ::pthread_mutex_lock(&mutex_);
  }

  /// Gives up after 2 ms.
  bool try_lock() {
    if (lock_by_spinning()) return true;
    constexpr long second_ns = 1'000'000'000;
    timespec deadline{};
    ::clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += 2'000'000;
    deadline.tv_sec += deadline.tv_nsec / second_ns;
    deadline.tv_nsec %= second_ns;
    return ::pthread_mutex_timedlock(&mutex_, &deadline) == 0;
  }

  void unlock() { ::pthread_mutex_unlock(&mutex_); }

 private:
  bool lock_by_spinning() {
    if (::pthread_mutex_trylock(&mutex_) == 0) return true;
    const auto give_up_at = std::chrono::steady_clock::now() + std::chrono::microseconds{20};
    while (std::chrono::steady_clock::now() < give_up_at) {
      if (::pthread_mutex_trylock(&mutex_) == 0) return true;
    }
    return false;
  }

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace launchfit::detail::inline service
