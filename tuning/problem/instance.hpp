#pragma once

#include <launchfit/variant.hpp>
#include "tuning/problem/launch_shape.hpp"
#include "tuning/problem/problem.hpp"
#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// A problem's expressions, evaluated for one problem size. Faults throw InputError.
class Instance {
 public:
  /// With no size, the file's own. Throws ArgumentError for one that the problem cannot take.
  explicit Instance(std::shared_ptr<const Problem> problem, const ProblemSize& size = {});

  [[nodiscard]] const Problem& problem() const { return *problem_; }

  /// Unspecified where the file spells out its grid.
  [[nodiscard]] const ProblemSize& size() const { return size_; }

  /// A condition that divides by zero rules its configuration out.
  /// A configuration must also be valid in `others`, which are of the same problem.
  [[nodiscard]] Space space(std::span<const Instance> others = {}) const;

  /// `parameters` must be of the space.
  [[nodiscard]] LaunchShape shape(const KernelCall& call, const Parameters& parameters) const;
  /// Of the first kernel, which is what a profile keeps.
  [[nodiscard]] Geometry geometry(const Parameters& parameters) const {
    return shape(problem_->program.calls.front(), parameters).geometry();
  }

  /// The result refers to `parameters` and to this instance.
  [[nodiscard]] Bindings bindings(const Parameters& parameters) const;

  /// For what all configurations share: a parameter with several values stands for their list.
  [[nodiscard]] Bindings shared_bindings() const;

 private:
  void add_constraints(SpaceModel& model) const;
  /// The value of a name that follows the parameters.
  [[nodiscard]] const Datum& size_datum(std::size_t slot) const;

  std::shared_ptr<const Problem> problem_;
  ProblemSize size_;
  std::vector<Datum> size_data_;
};

/// One for each size.
std::vector<Instance> instances_of(Problem problem, std::span<const ProblemSize> sizes);

}  // namespace launchfit::detail::inline tuning
