#pragma once

#include <filesystem>

#include "survey/best_size.hpp"
#include "survey/declared_limits.hpp"

namespace launchfit::detail::inline survey {

struct SurveyedKernel {
  std::string name{};  ///< Demangled.
  std::uint64_t launches = 0;
  double share = 0;  ///< Of the time that all kernels took.
  SizeFinding finding{};
  std::optional<Launch> own{};  ///< Of its largest captured launch, like `best`.
  std::optional<Launch> best{};
  bool has_best_grid =
      false;  ///< The grid of `best` is for every launch, and does not follow its size.
  double gain = 1;
  std::size_t captured_launches = 0;
  std::size_t checks = 0;
  bool needed_rounding = false;
  std::vector<LimitsCheck> declared{};
  std::vector<std::string>
      captures{};  ///< The files, if they are kept. The largest launch is first.
};

struct SurveyResult {
  std::vector<SurveyedKernel> kernels{};  ///< The largest share first.
  int wait_status = 0;
  double run_seconds = 0;  ///< Without those spent on capturing.
  double kernel_seconds = 0;

  /// The share of the kernels' time that the best sizes would save.
  [[nodiscard]] double share_saved() const;
  [[nodiscard]] bool has_unsafe_limits() const;
};

/// A function's name as C++ code refers to it: without its return type and parameters.
std::string callable_name(std::string_view demangled);

/// A function's name without its namespaces, template arguments and parameters.
std::string short_name(std::string_view demangled);

/// The C++ that makes the service give the kernel its best sizes, or a comment on how to launch it
/// where no registration is safe. Empty if the kernel gains too little.
std::string registration_of(const SurveyedKernel& kernel);

std::string format_survey(const SurveyResult& result);

/// Whether it starts as what `format_survey` gives, however it has been indented or saved since.
bool is_survey_file(const std::filesystem::path& file);

}  // namespace launchfit::detail::inline survey
