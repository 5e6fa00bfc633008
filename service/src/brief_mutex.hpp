#pragma once

#include <pthread.h>

#include <ctime>

namespace launchfit::detail {

/// For sections that are far shorter than a sleep and a wake-up. A waiter spins a little first.
class BriefMutex {
 public:
  BriefMutex() = default;
  BriefMutex(const BriefMutex&) = delete;
  BriefMutex& operator=(const BriefMutex&) = delete;
  ~BriefMutex() = default;

  void lock() { ::pthread_mutex_lock(&mutex_); }

  /// Gives up after 2 ms.
  bool try_lock() {
    if (::pthread_mutex_trylock(&mutex_) == 0) return true;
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
  pthread_mutex_t mutex_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
};

}  // namespace launchfit::detail
