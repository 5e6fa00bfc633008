#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <launchfit/launch_configuration.hpp>
#include <launchfit/problem_size.hpp>

struct CUstream_st;

namespace launchfit::detail {

inline constexpr int current_device = -1;

/// One GPU's usage, as each thread was last told it. A slot holds the usage plus 1, or else 0,
/// which makes its thread take the virtual call. Clearing the slots thus shows which threads are at
/// work, and costs the usual look-up no write.
using UsageSlots = std::array<std::atomic<std::uint8_t>, 4096>;

/// Goes by the stack, since a plugin cannot reach the service's thread-local storage.
inline std::size_t slot_of_this_thread() {
  char on_the_stack;
  const std::uint64_t region = reinterpret_cast<std::uintptr_t>(&on_the_stack) >> 16U;
  return (region * 0x9e3779b97f4a7c15) >> 52U;
}

/// An answer for a 1-D kernel without clusters, in a form that takes a few instructions to apply.
struct FastPath {
  Launch launch{};  ///< `shared_bytes` holds the per-thread part alone.
  const UsageSlots* slots = nullptr;
  std::uint64_t first_size = 0;        ///< In items.
  std::uint64_t size_count = 0;        ///< 0 for a kernel that has no fast path.
  std::uint64_t covered_items = 0;     ///< Below this, the grid is just what the items need.
  std::uint64_t block_reciprocal = 0;  ///< 2^64 / `block_x`, rounded up.
  unsigned first_slot_value = 0;
  unsigned slot_value_count = 0;

  [[nodiscard]] bool applies_to(const ProblemSize& size) const {
    return static_cast<std::uint64_t>(size.x) - first_size < size_count && size.y == 1 &&
           size.z == 1;
  }

  [[nodiscard]] bool holds_for_slot_value(unsigned value) const {
    return value - first_slot_value < slot_value_count;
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

/// A borrowed callable that launches the kernel.
struct LaunchBody {
  void (*call)(void* body, const Launch& launch);
  void* body;

  void operator()(const Launch& launch) const { call(body, launch); }
};

/// What a handle points at. The usual look-up is inline, and any other is a virtual call, so a
/// plugin can use a handle without linking the service.
class KernelLookup {
 public:
  [[nodiscard]] Launch lookup(const ProblemSize& size, int dynamic_memory, int device) const {
    const std::size_t slot = slot_of_this_thread();
    const FastPath* const usual = device <= 0 ? fast_path_for(size, dynamic_memory, slot) : nullptr;
    if (__builtin_expect(static_cast<long>(usual != nullptr), 1) != 0) {
      return usual->apply(size.x, dynamic_memory);
    }
    return look_further(size.x, size.y, size.z, dynamic_memory, device, slot);
  }

  [[nodiscard]] virtual Launch best(const ProblemSize& size, int dynamic_memory,
                                    int device) const = 0;
  virtual void launch(CUstream_st* stream, const ProblemSize& size, int dynamic_memory, int device,
                      const LaunchBody& body) const = 0;

 protected:
  KernelLookup() = default;
  ~KernelLookup() = default;

  /// Only where there is one GPU, and always with the same amount of memory.
  void set_usual(const FastPath& answer, int dynamic_memory) const {
    usual_.store(&answer, std::memory_order_release);
    usual_memory_.store(dynamic_memory, std::memory_order_release);
  }

  /// Null if there is none for that amount.
  [[nodiscard]] const FastPath* usual_for(int dynamic_memory) const {
    return usual_memory_.load(std::memory_order_acquire) == dynamic_memory ? usual_.load()
                                                                           : nullptr;
  }

  /// The usual answer if it holds for this look-up, and else null.
  [[nodiscard]] const FastPath* fast_path_for(const ProblemSize& size, int dynamic_memory,
                                              std::size_t slot) const {
    if (usual_memory_.load(std::memory_order_acquire) != dynamic_memory) return nullptr;
    const FastPath& usual = *usual_.load(std::memory_order_acquire);
    const bool applies =
        usual.applies_to(size) &&
        usual.holds_for_slot_value((*usual.slots)[slot].load(std::memory_order_relaxed));
    return applies ? &usual : nullptr;
  }

 private:
  /// The size comes in registers, so that the usual look-up need not store it.
  [[nodiscard]] virtual Launch look_further(std::int64_t x, std::int64_t y, std::int64_t z,
                                            int dynamic_memory, int device,
                                            std::size_t slot) const = 0;

  mutable std::atomic<std::int64_t> usual_memory_{unspecified_size};
  mutable std::atomic<const FastPath*> usual_{nullptr};
};

}  // namespace launchfit::detail
