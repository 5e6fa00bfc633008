#pragma once

#include <atomic>

#include <launchfit/detail/kernel_lookup.hpp>
#include "service/src/planner.hpp"

namespace launchfit::detail {

/// A registered kernel: what a name leads to and a handle points at. Most kernels are asked one
/// question on each GPU, so it keeps its first few answers at hand.
class Kernel final : public KernelLookup {
 public:
  Kernel(const Registration& registration, Planner& planner)
      : KernelLookup(forked_too_late), registration_(registration), planner_(planner) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  [[nodiscard]] KernelKey key() const { return registration_.key; }
  [[nodiscard]] const Registration& registration() const { return registration_; }

 private:
  /// A link in a list that only grows, at its head. The kernel owns them.
  struct Remembered {
    int ordinal;
    int dynamic_memory;
    const Answer& answer;
    const Remembered* next;
  };

  [[nodiscard]] Launch look_further(std::int64_t x, std::int64_t y, std::int64_t z,
                                    int dynamic_memory, int device) const override;
  const Answer& remember(int ordinal, int dynamic_memory, const Remembered* head) const;

  Registration registration_;
  Planner& planner_;
  mutable std::atomic<const Remembered*> remembered_{nullptr};
};

}  // namespace launchfit::detail
