#pragma once

#include <atomic>

#include <launchfit/detail/kernel_lookup.hpp>
#include "service/learning/learner.hpp"
#include "service/src/planner.hpp"

namespace launchfit::detail::inline service {

/// Where kernels get their answers.
struct Advisers {
  Planner& planner;
  Learner* learner;  ///< Null unless `Learn` is on.
};

/// A registered kernel: what a name leads to and a handle points at. Most kernels are asked a few
/// questions over and over, so it keeps its first final or settled answers at hand.
class Kernel final : public KernelLookup {
 public:
  Kernel(const Registration& registration, const Advisers& advisers)
      : registration_(registration), advisers_(advisers) {}
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  [[nodiscard]] KernelKey key() const { return registration_.key; }
  [[nodiscard]] const Registration& registration() const { return registration_; }

  /// `lookup` with no size. It copies the usual sizes whole, which is quicker than cutting a grid.
  [[nodiscard]] LaunchConfiguration configuration(int dynamic_memory) const {
    const std::size_t slot = slot_of_this_thread();
    const FastPath* const usual = fast_path_for({}, dynamic_memory, slot);
    if (usual != nullptr) [[likely]]
      return usual->launch;
    return look_further(unspecified_size, 1, 1, dynamic_memory, current_device, slot);
  }

  [[nodiscard]] Launch best(const ProblemSize& size, int dynamic_memory, int device) const override;
  void launch(CUstream_st* stream, const ProblemSize& size, int dynamic_memory, int device,
              const LaunchBody& body) const override;

 private:
  /// A link in a list that only grows, at its head. The kernel owns them.
  struct Remembered {
    int ordinal;
    int dynamic_memory;
    Learner::Found found;  ///< With no task, the answer is final.
    const Remembered* next;
  };

  struct Caller {
    int ordinal;
    std::size_t slot;
    bool takes_trials = true;
    CUstream_st* const* stream = nullptr;  ///< Null where it is not known.
  };

  [[nodiscard]] Launch look_further(std::int64_t x, std::int64_t y, std::int64_t z,
                                    int dynamic_memory, int device,
                                    std::size_t slot) const override;
  [[nodiscard]] Launch serve(const Request& request, const Caller& caller) const;
  [[nodiscard]] Launch work_out(const Request& request, const Caller& caller) const;
  void remember(int ordinal, int dynamic_memory, const Learner::Found& found) const;

  Registration registration_;
  const Advisers& advisers_;
  mutable std::atomic<const Remembered*> remembered_{nullptr};
};

}  // namespace launchfit::detail::inline service
