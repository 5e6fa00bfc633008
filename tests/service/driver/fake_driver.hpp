#pragma once

#include <atomic>

// A libcuda.so.1 with two GPUs, of 132 and 16 SMs, and the three calls that the service makes of a
// runtime. It shows which calls the service makes, and when. fake_work.cpp adds what the tuner
// needs.

namespace launchfit::test::fake {

/// Its address serves as host pointer, CUkernel and CUfunction.
struct Kernel {
  bool known_to_runtime = true;
  std::atomic<int> shared_allowance = 48 * 1024;
};

/// How many calls this process has made.
int calls();

/// As `cudaSetDevice`, or with -1 as on a thread that never called it.
void set_device(int ordinal);
int device();

/// The calling thread's last error in the runtime.
int& pending_error();

}  // namespace launchfit::test::fake
