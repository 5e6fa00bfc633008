#pragma once

#include <atomic>
#include <cstdint>

#include <launchfit/launch_configuration.hpp>
#include <launchfit/problem_size.hpp>

namespace launchfit::detail {

inline constexpr int current_device = -1;

/// An answer for a 1-D kernel without clusters, in a form that takes a few instructions to apply.
struct ShortCut {
  Launch launch{};                     ///< `shared_bytes` holds the per-thread part alone.
  std::uint64_t applies_below = 0;     ///< In items. 0 for a kernel that has no short cut.
  std::uint64_t covered_items = 0;     ///< Below this, the grid is just what the items need.
  std::uint64_t block_reciprocal = 0;  ///< 2^64 / `block_x`, rounded up.

  [[nodiscard]] bool applies_to(const ProblemSize& size) const {
    return static_cast<std::uint64_t>(size.x) < applies_below && size.y == 1 && size.z == 1;
  }

  [[nodiscard]] Launch apply(std::int64_t count, int dynamic_memory) const {
    __extension__ using Wide = unsigned __int128;
    const auto items = static_cast<std::uint64_t>(count);
    Launch result = launch;
    result.shared_bytes += dynamic_memory;
    if (items < covered_items) {
      const std::uint64_t last_item = items == 0 ? 0 : items - 1;
      result.grid_x = 1 + static_cast<int>((Wide{last_item} * block_reciprocal) >> 64U);
    }
    return result;
  }
};

/// What a handle points at. The usual look-up is inline, and any other is a virtual call, so a
/// plugin can use a handle without linking the service.
class KernelLookup {
 public:
  [[nodiscard]] Launch lookup(const ProblemSize& size, int dynamic_memory, int device) const {
    const bool usual = usual_memory_.load(std::memory_order_acquire) == dynamic_memory &&
                       device <= 0 && usual_->applies_to(size) &&
                       !gpu_lost_.load(std::memory_order_relaxed);
    if (__builtin_expect(static_cast<long>(usual), 1) != 0)
      return usual_->apply(size.x, dynamic_memory);
    return look_further(size.x, size.y, size.z, dynamic_memory, device);
  }

 protected:
  explicit KernelLookup(const std::atomic<bool>& gpu_lost) : gpu_lost_(gpu_lost) {}
  ~KernelLookup() = default;

  /// Call it at most once, and only where there is one GPU.
  void set_usual(const ShortCut& answer, int dynamic_memory) const {
    usual_ = &answer;
    usual_memory_.store(dynamic_memory, std::memory_order_release);
  }

 private:
  /// The size comes in registers, so that the usual look-up need not store it.
  [[nodiscard]] virtual Launch look_further(std::int64_t x, std::int64_t y, std::int64_t z,
                                            int dynamic_memory, int device) const = 0;

  mutable std::atomic<std::int64_t> usual_memory_{unspecified_size};
  mutable const ShortCut* usual_ = nullptr;
  const std::atomic<bool>& gpu_lost_;
};

}  // namespace launchfit::detail
