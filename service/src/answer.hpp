#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <launchfit/kernel_handle.hpp>
#include "service/src/launch_rules.hpp"

namespace launchfit::detail {

/// The sizes for one kernel, device and amount of dynamic memory, and how they follow a problem's
/// size. Immutable; it calls no CUDA, and allocates only to throw.
class Answer {
 public:
  /// `occupancy` is used for a problem that `preferred` cannot cover. The first three arguments
  /// must outlive the answer.
  Answer(const DeviceDescription& device, const Registration& kernel,
         const KernelResources& resources, const Fit& preferred, const Fit& occupancy);

  /// Throws ArgumentError for a size that makes no sense, and LaunchLimitError for one too large.
  [[nodiscard]] Launch launch(const ProblemSize& size, int dynamic_memory) const {
    return short_cut_.applies_to(size) ? short_cut_.apply(size.x, dynamic_memory)
                                       : any_launch(size, dynamic_memory);
  }

  [[nodiscard]] const ShortCut& short_cut() const { return short_cut_; }

 private:
  using Extents = std::array<std::int64_t, 3>;

  [[nodiscard]] Launch any_launch(const ProblemSize& size, int dynamic_memory) const;
  [[nodiscard]] Extents clusters_needed(const Launch& launch, const ProblemSize& size) const;
  [[nodiscard]] Launch with_clusters(Launch launch, const Extents& clusters) const;
  [[nodiscard]] Launch striding(const ProblemSize& size) const;
  [[nodiscard]] Launch covering(const ProblemSize& size) const;
  [[nodiscard]] std::optional<Launch> try_covering(const Fit& fit, const ProblemSize& size) const;

  ShortCut short_cut_;  ///< Its launch is the preferred one, even where it never applies.
  int preferred_resident_blocks_;
  Fit occupancy_;
  const std::array<int, 3>& cluster_;
  const DeviceDescription& device_;
  const Registration& kernel_;
};

}  // namespace launchfit::detail
