#pragma once

#include <span>
#include <vector>

#include "tools/benchmarks/learning/bench.hpp"

// A program that knows only the ATLAS calls, run with `Learn` on.

namespace launchfit::benchmarks {

/// What happened to one kernel.
struct Learned {
  Sizes sizes{};               ///< As the next run is served them, from the saved profile.
  std::vector<Sizes> tried{};  ///< One for each launch, where it ran alone.
  int launches = 0;
};

struct Job {
  int launches = 0;
  double spread = 0;  ///< Each launch's work varies by up to this share, either way.
  int launches_to_a_wait = 1;
  bool has_budget = false;  ///< The default `LearnBudget`, in place of none.
  bool tells_size = false;  ///< Looks up through a handle, with the number of items.
  std::span<const KernelInfo> kernels = assorted::kernels();
  std::span<const Sizes> own_sizes{};  ///< One for each kernel, for typed registrations; or none.

  [[nodiscard]] int most_items(const KernelInfo& kernel) const {
    return static_cast<int>(kernel.items * (1 + spread));
  }
};

/// Each gives a result for each of the job's kernels, or of the assorted ones.
std::vector<Learned> learn_alone(Bench& bench, const Job& job);
std::vector<Learned> learn_in_a_crowd(Bench& bench);

/// More kernels and sizes than one run can learn, for the memory that it then takes.
void learn_without_end(Bench& bench);

/// Host microseconds for a launch of the smallest kernel.
struct LaunchCosts {
  double bare_before = 0;  ///< Before CUPTI has ever been loaded.
  double bare_after = 0;
  double settled = 0;  ///< With a look-up by name, in turn with `bare_after`.
};

/// Call it before any other learning.
LaunchCosts measure_launch_costs(Bench& bench);

/// How far the process's resident memory has risen since the first call, at most, in MB.
double note_memory_growth();

}  // namespace launchfit::benchmarks
