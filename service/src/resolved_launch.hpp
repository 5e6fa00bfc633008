#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <launchfit/kernel_handle.hpp>
#include "service/src/plan.hpp"

namespace launchfit::detail::inline service {

/// The arguments of a look-up.
struct Request {
  ProblemSize size{};
  int dynamic_memory = 0;
};

/// The sizes for one kernel, GPU, cell and amount of dynamic memory, and how they follow a
/// problem's size. Immutable; it calls no CUDA, and allocates only to throw.
class ResolvedLaunch {
 public:
  /// What the learner has to do about an answer.
  enum class Learning : std::uint8_t { None, Search, Check };

  struct Scope {
    Cell cell{};
    bool goes_by_size = false;  ///< Other classes of size have answers of their own.
    Learning learning = Learning::None;
  };

  /// What is served where no band is.
  struct Defaults {
    Fit baseline;   ///< The program's own sizes where it has legal ones, and else `occupancy`.
    Fit occupancy;  ///< Also for a problem that the preferred sizes cannot cover.
  };

  ResolvedLaunch(const Plan& plan, const Scope& scope, const Fit& preferred,
                 const Defaults& defaults);

  /// The same, but for other sizes that are legal with this much memory.
  [[nodiscard]] ResolvedLaunch with(const Fit& preferred) const {
    return {plan_, scope_, preferred, defaults_};
  }

  /// Throws ArgumentError for a size that makes no sense, and LaunchLimitError for one too large.
  [[nodiscard]] Launch launch(const Request& request) const {
    const auto& [size, dynamic_memory] = request;
    return fast_path_.applies_to(size) ? fast_path_.apply(size.x, dynamic_memory)
                                       : any_launch(size, dynamic_memory);
  }

  [[nodiscard]] bool is_for(const ProblemSize& size) const {
    return !scope_.goes_by_size || size_class_of(size) == scope_.cell.size_class;
  }

  [[nodiscard]] const FastPath& fast_path() const { return fast_path_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Cell& cell() const { return scope_.cell; }
  [[nodiscard]] Learning learning() const { return scope_.learning; }
  [[nodiscard]] Fit fit() const { return {fast_path_.launch, preferred_resident_blocks_}; }
  [[nodiscard]] const Fit& baseline() const { return defaults_.baseline; }

 private:
  using Extents = std::array<std::int64_t, 3>;

  [[nodiscard]] const std::array<int, 3>& cluster() const { return plan_.resources.cluster; }
  [[nodiscard]] const DeviceDescription& device() const { return plan_.gpu->description; }
  [[nodiscard]] const Registration& kernel() const { return *plan_.kernel; }

  [[nodiscard]] Launch any_launch(const ProblemSize& size, int dynamic_memory) const;
  [[nodiscard]] Extents clusters_needed(const Launch& launch, const ProblemSize& size) const;
  [[nodiscard]] Launch with_clusters(Launch launch, const Extents& clusters) const;
  [[nodiscard]] Launch striding(const ProblemSize& size) const;
  [[nodiscard]] Launch covering(const ProblemSize& size) const;
  [[nodiscard]] std::optional<Launch> try_covering(const Fit& fit, const ProblemSize& size) const;

  FastPath fast_path_;  ///< Its launch is the preferred one, even where it never applies.
  int preferred_resident_blocks_;
  Defaults defaults_;
  const Plan& plan_;
  Scope scope_;
};

}  // namespace launchfit::detail::inline service
