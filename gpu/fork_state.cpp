#include "gpu/fork_state.hpp"

#include <pthread.h>

#include <mutex>

#include <launchfit/errors.hpp>

namespace launchfit::detail::inline gpu {
namespace {

std::atomic<bool> cuda_started{false};

}  // namespace

std::atomic<bool> forked_too_late{false};

void watch_for_late_forks() {
  static std::once_flag once;
  std::call_once(once, [] {
    ::pthread_atfork(nullptr, nullptr, [] { forked_too_late = cuda_started.load(); });
  });
}

void note_cuda_started() { cuda_started = true; }

void throw_fork_error() {
  throw ForkError(
      "this process was forked after its parent started CUDA, so it cannot use a GPU; fork before "
      "initialize_CUDA(), the first look-up and any other CUDA call, or exec after forking");
}

}  // namespace launchfit::detail::inline gpu
