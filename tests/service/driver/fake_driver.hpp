#pragma once

#include <atomic>
#include <string_view>

// A libcuda.so.1 with two GPUs, of 132 and 16 SMs, and the three calls that the service makes of a
// runtime. It shows which calls the service makes, and when. fake_work.cpp adds what the tuner
// needs, and fake_survey.cpp what a survey does.

namespace launchfit::test::fake {

/// Its address serves as host pointer, CUkernel and CUfunction.
struct Kernel {
  bool known_to_runtime = true;
  std::atomic<int> shared_allowance = 48 * 1024;
  std::atomic<bool> is_loaded = false;
};

/// How many calls this process has made.
int calls();

bool has_started();

/// While it is set, the calls that need a context to themselves wait, as they do under other
/// threads' launches.
void set_busy(bool busy);

/// As `cudaSetDevice`, or with -1 as on a thread that never called it.
void set_device(int ordinal);
int device();

/// The calling thread's last error in the runtime.
int& pending_error();

/// One of a launch's arguments.
template <typename T>
T argument(void** arguments, int position) {
  return *static_cast<T*>(arguments[position]);
}

/// False if `name` is none of the survey's own kernels.
bool run_survey_kernel(std::string_view name, void** arguments);

/// What the last kernel drew, for the stand-in NVML.
std::atomic<double>& watts();

}  // namespace launchfit::test::fake
