#pragma once

namespace launchfit {

/// Grid and block sizes. All zeros means that the kernel asked for is not registered.
struct LaunchConfiguration {
  int grid_x = 0;   ///< Blocks along x.
  int grid_y = 0;   ///< Blocks along y.
  int grid_z = 0;   ///< Blocks along z.
  int block_x = 0;  ///< Threads of a block along x.
  int block_y = 0;  ///< Threads of a block along y.
  int block_z = 0;  ///< Threads of a block along z.
};

/// Whether all six sizes are equal.
constexpr bool operator==(const LaunchConfiguration& a, const LaunchConfiguration& b) {
  return a.grid_x == b.grid_x && a.grid_y == b.grid_y && a.grid_z == b.grid_z &&
         a.block_x == b.block_x && a.block_y == b.block_y && a.block_z == b.block_z;
}

/// Whether any of the six sizes differs.
constexpr bool operator!=(const LaunchConfiguration& a, const LaunchConfiguration& b) {
  return !(a == b);
}

/// Where a size came from.
enum class Origin {
  Occupancy,  ///< The occupancy API.
  Borrowed,   ///< Another device's profile, or a band for another problem size or usage.
  File,       ///< A profile written by hand or by another program.
  Learned,    ///< Measured on a running program.
  Tuned,      ///< Measured by a tuner.
  Pinned,     ///< Fixed by the user.
  Trial,      ///< A candidate, or a default that is yet to be tuned. Never in a profile.
  Program,    ///< The program's own sizes, as given to `add_kernel`. Never in a profile.
};

/// The spelling used in profiles.
constexpr const char* to_string(Origin origin) {
  switch (origin) {
    case Origin::Occupancy: return "occupancy";
    case Origin::Borrowed: return "borrowed";
    case Origin::File: return "file";
    case Origin::Learned: return "learned";
    case Origin::Tuned: return "tuned";
    case Origin::Pinned: return "pinned";
    case Origin::Trial: return "trial";
    case Origin::Program: return "program";
  }
  return "unknown";
}

/// Everything that goes between `<<<` and `>>>` but the stream, and where it came from.
struct Launch : LaunchConfiguration {
  int shared_bytes = 0;  ///< Dynamic shared memory: the amount asked for plus the per-thread part.
  Origin origin = Origin::Occupancy;  ///< Where the sizes came from.
};

}  // namespace launchfit
