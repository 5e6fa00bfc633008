#pragma once

#include <vector>

// The kernels of a made-up reconstruction job. Each is right at any grid, in one or two dimensions,
// and at any block that is a multiple of 32. All arithmetic is on integers, so results are exact.

namespace launchfit::job {

inline constexpr int most_cells = 187'500;
inline constexpr int bin_count = 4096;

/// A kernel's one argument.
struct Event {
  const unsigned* cells;  ///< Read only.
  unsigned* values;       ///< One for each cell.
  unsigned* bins;
  unsigned* checksum;  ///< Every kernel's work ends up in it.
  int count;
};

struct Step {
  enum class Runs { EveryEvent, Once, MostlyEmpty };

  void* kernel = nullptr;
  int one_in = 1;  ///< It works on this part of an event's cells.
  Runs runs = Runs::EveryEvent;
  int grid_rows = 1;  ///< Its launch site folds the grid into this many rows.
};

/// In the order of their launches. A lean job lacks the one kernel that its occupancy size makes
/// several times slower, and so has about as little to gain as real programs do.
std::vector<Step> steps(bool is_lean);

/// A streaming kernel that reads and writes only `values`, for problems of any size.
using Kernel = void (*)(Event);
Kernel streaming_kernel();

}  // namespace launchfit::job
