#pragma once

#include <atomic>

// CUDA does not work in a child that was forked after its parent had started it.

namespace launchfit::detail::inline gpu {

/// Installs the fork handler that sets `forked_too_late`.
void watch_for_late_forks();

/// From now on, children of this process cannot use CUDA.
void note_cuda_started();

/// True in a child that was forked after `note_cuda_started`.
extern std::atomic<bool> forked_too_late;

[[noreturn]] void throw_fork_error();

}  // namespace launchfit::detail::inline gpu
