#include "service/device/fork_guard.hpp"

#include <pthread.h>

#include <memory>

#include <launchfit/errors.hpp>

namespace launchfit::detail {
namespace {

std::mutex tables;
std::recursive_mutex logs;
std::atomic<bool> cuda_started{false};

void before_fork() { tables.lock(); }
void in_parent() { tables.unlock(); }

void in_child() {
  tables.unlock();
  // Whichever thread held it does not exist here.
  std::construct_at(&logs);
  forked_too_late = cuda_started.load();
}

}  // namespace

std::atomic<bool> forked_too_late{false};

void watch_for_forks() {
  static std::once_flag once;
  std::call_once(once, [] { ::pthread_atfork(before_fork, in_parent, in_child); });
}

std::mutex& table_mutex() { return tables; }
std::recursive_mutex& log_mutex() { return logs; }
void note_cuda_started() { cuda_started = true; }

void throw_fork_error() {
  throw ForkError(
      "this process was forked after its parent started CUDA, so it cannot use a GPU; fork before "
      "initialize_CUDA(), the first look-up and any other CUDA call, or exec after forking");
}

}  // namespace launchfit::detail
