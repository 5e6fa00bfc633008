#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <launchfit/optimizer.hpp>
#include <launchfit/space.hpp>

// Pure functions of a device description and a candidate. They need no GPU and give no times. An
// argument that cannot be right throws ArgumentError.

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): this header is C++17.
namespace launchfit::detail {
inline namespace profiles {
struct DeviceDescription;
}  // namespace profiles
}  // namespace launchfit::detail

namespace launchfit::model {

/// What the model knows of a GPU. It is cheap to copy.
class Device {
 public:
  /// `V100`, `A100` or `H100`.
  static Device bundled(std::string_view name);

  /// From a file as `launchfit device --json` writes it. Throws InputError.
  static Device read(const std::filesystem::path& file);

  /// The calling thread's GPU. Throws DeviceError.
  static Device current(const IKernelSizeOptimizer& service);

  [[nodiscard]] const std::string& name() const;  ///< As profiles spell it.
  [[nodiscard]] bool is_recorded() const;         ///< Or else it is taken from a specification.
  [[nodiscard]] int compute_capability() const;   ///< As 90.
  [[nodiscard]] int sm_count() const;             ///< Its multiprocessors.
  [[nodiscard]] int l2_bytes() const;             ///< The size of its L2 cache.

  /// Not public API.
  [[nodiscard]] const detail::DeviceDescription& description() const { return *description_; }

 private:
  explicit Device(detail::DeviceDescription description);

  std::shared_ptr<const detail::DeviceDescription> description_;
};

/// What one block of a kernel needs.
struct Block {
  int threads = 0;       ///< Over all its axes.
  int registers = 0;     ///< Of each thread.
  int shared_bytes = 0;  ///< Static and dynamic.
};

/// How many blocks of a kernel an SM holds at once.
struct Occupancy {
  int blocks_per_sm = 0;  ///< 0 if the device cannot run such a block.
  double fraction = 0;    ///< Of the warps that an SM can hold.
};

/// From NVIDIA's calculator.
Occupancy occupancy(const Device& device, const Block& block);

/// A wave is as many blocks as the GPU holds at once.
struct Waves {
  std::int64_t count = 0;  ///< With the last one, however empty.
  double tail = 0;         ///< How full the last one is, up to 1.
  double efficiency = 0;   ///< How full they are on average.
};

/// How a grid passes through the device. The block must fit.
Waves waves(const Device& device, const Block& block, std::int64_t blocks);

/// The share of a working set that L2 can hold, up to 1.
double l2_share(const Device& device, std::int64_t bytes);

/// One load or store of a warp.
struct WarpAccess {
  int element_bytes = 4;                 ///< 2, 4, 8 or 16.
  std::vector<std::int64_t> elements{};  ///< The index that each lane uses, for up to 32 lanes.
};

/// The 32-byte sectors of global memory that it touches, in an array that starts at one.
int sectors(const WarpAccess& access);

/// Shared memory serves a warp in phases of 128 bytes: of 32, 16 or 8 lanes.
struct BankConflicts {
  int degree = 0;  ///< The most passes that one phase takes. 1 is free of conflicts.
  int passes = 0;  ///< Of all phases together.
};

/// The conflicts of one access to shared memory.
BankConflicts bank_conflicts(const WarpAccess& access);

/// The axis along which a tiled kernel writes. The output's order, fastest first, is then (y, x, z)
/// or (z, y, x).
enum class Leading { Y, Z };

/// A kernel that reads an array along x, and writes it along another axis, through a tile in shared
/// memory. Its threads walk the tile in the input's order, and then in the output's.
struct TiledProblem {
  ProblemSize size{1};           ///< The input's extents.
  int element_bytes = 4;         ///< 2, 4, 8 or 16.
  Leading leading = Leading::Y;  ///< The axis that it writes along.
};

/// The fewest elements to add to the tile's pitch along the leading axis, for the fewest passes.
int best_padding(const Extent& tile, int element_bytes, Leading leading = Leading::Y);

/// One candidate for a `TiledProblem`.
struct Tiling {
  Extent tile{};         ///< The elements that one block moves.
  int rows = 0;          ///< Of 32 threads.
  int padding = 0;       ///< As `best_padding` gives it.
  int shared_bytes = 0;  ///< At most 48 KB.
  double cost = 0;       ///< Against an ideal copy's 1. It is for ranking, and is not a time.

  /// `tile_x`, `tile_y`, `tile_z`, `rows` and `padding`.
  [[nodiscard]] Parameters parameters() const;
};

/// Candidates that suit the problem's extents, the best first.
std::vector<Tiling> rank_tilings(const Device& device, const TiledProblem& problem);

/// The space of just these.
Space space_of(const std::vector<Tiling>& tilings);

}  // namespace launchfit::model

namespace launchfit::detail {

/// The same candidates, for a kernel that may shift its runs as `run_alignment` says.
std::vector<model::Tiling> rank_tilings(const model::Device& device,
                                        const model::TiledProblem& problem, bool shifts_runs);

/// The multiple of elements at which the bundled transpose starts each run that it writes. It is a
/// sector's where runs would otherwise end inside one and the tile has room for the shift; else 1.
int run_alignment(const model::TiledProblem& problem, const Extent& tile, int padding);

}  // namespace launchfit::detail
