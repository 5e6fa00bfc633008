#pragma once

#include <map>
#include <set>

#include "tuning/check/on_gpu/gpu_arrays.hpp"
#include "tuning/engine/trial.hpp"

namespace launchfit::detail::inline tuning {

struct OutputVerdict {
  std::optional<double> error{};  ///< Nothing if no check could tell right from wrong.
  std::optional<std::string> fault{};
  bool misses_reference = false;
};

/// Judges the outputs among a problem's arrays. Members throw DeviceError on a stray write.
class OutputChecker {
 public:
  /// Gives every array its first values, and runs one kernel once.
  using Run = std::function<void()>;

  /// `on_command` is told when a command of the user's starts, and when it has ended.
  explicit OutputChecker(
      GpuArrays& arrays,
      std::function<void(bool is_running)> on_command = [](bool /*is_running*/) {})
      : arrays_(arrays), on_command_(std::move(on_command)) {}

  /// Calls `run`, and judges what that left. The first kernel sets what is expected where there is
  /// no reference, and is trusted less unless it is the default configuration. The first `run` that
  /// passes is kept, to find out later how far rounding can move the outputs.
  OutputVerdict judge(const Run& run, bool is_default, std::vector<std::string>& notices);

  /// Calls `run` for a kernel that has passed `judge`, and gives the fault of what that left. This
  /// `run` may launch it several times, as long as it leaves the results of one launch.
  std::optional<std::string> fault_after(const Run& run);

  /// Says which configuration the next calls are for. Where parameters choose real types, the
  /// default tolerance is that of the coarsest.
  void set_types(const Parameters& parameters);

  /// For each array that kernels write, as far as the kernels so far have shown.
  [[nodiscard]] OutputChecks checks() const;

 private:
  using Array = GpuArrays::Array;

  struct Finding {
    OutputVerdict verdict{};
    Array* may_be_rounding = nullptr;  ///< It failed, and has no allowances yet.
  };

  std::optional<std::string> settle_expected(bool has_reference, bool is_default,
                                             std::vector<std::string>& notices);
  void note_weak_check(const Array& array, std::vector<std::string>& notices);
  void allow_for_rounding(Array& array, const Run& run);
  OutputVerdict compare_allowing(bool has_reference, const Run& run);
  [[nodiscard]] Finding compare_all(bool has_reference);
  [[nodiscard]] Finding compare_elements(Array& array) const;
  [[nodiscard]] Finding compare_sums(const Array& array);

  [[nodiscard]] Finding compare_by_command(Array& array);
  [[nodiscard]] std::optional<std::string> fault_by_script();
  [[nodiscard]] ErrorBounds default_bounds(const ElementType& type) const;

  GpuArrays& arrays_;
  std::function<void(bool)> on_command_;
  ErrorBounds coarsest_{};
  /// Checksums of the outputs that a command has passed, so that it is not asked again.
  std::set<std::pair<const Array*, inspection::Count>> passed_;
  std::set<std::vector<inspection::Count>> passed_by_script_;
  Run trusted_;
  std::set<const Array*> settled_;
  std::set<const Array*> telling_nothing_;
  std::map<const Array*, long double> sizes_of_parts_;  ///< Of the first sum that passed.
  bool has_run_ = false;
};

}  // namespace launchfit::detail::inline tuning
