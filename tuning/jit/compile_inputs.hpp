#pragma once

#include <set>

#include "tuning/jit/includes.hpp"
#include "tuning/problem/problem.hpp"

#include <launchfit/variant.hpp>

namespace launchfit::detail::inline tuning {

/// A problem's kernel as it stood on disk when this was made. Makes no call to CUDA or NVRTC.
class CompileInputs {
 public:
  /// Throws InputError.
  explicit CompileInputs(const Problem& problem) : CompileInputs(problem, problem.program) {}
  /// `program` is the problem's own, or its reference.
  CompileInputs(const Problem& problem, const Program& program);

  /// `architecture` is as `sm_90`.
  [[nodiscard]] CompileJob job_for(const Variant& variant, const std::string& architecture) const;

  /// Those of the job's options that depend on the parameters.
  [[nodiscard]] std::vector<std::string> tuned_options(const Parameters& parameters) const;

  /// Of the source, its headers, the options and the rules for launching it, wherever they lie.
  /// Comments and spacing do not count.
  [[nodiscard]] const std::string& digest() const { return digest_; }
  /// The same with every byte of the files, as earlier releases stored it.
  [[nodiscard]] const std::string& exact_digest() const { return exact_digest_; }
  /// Whether a stored fingerprint is for this kernel.
  [[nodiscard]] bool is_in(std::string_view fingerprint) const {
    return fingerprint.starts_with(digest_) || fingerprint.starts_with(exact_digest_);
  }

  [[nodiscard]] bool is_cacheable() const { return common_.is_cacheable; }

  /// Of options that are not passed on as they are.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  /// Whether the source or a header declares the problem's variable of that name, for any
  /// configuration.
  [[nodiscard]] bool declares(const std::string& variable) const {
    return declared_.contains(variable);
  }

 private:
  void take_options(const Problem& problem);

  CompileJob common_;
  std::string forced_includes_;
  std::string architecture_suffix_;
  std::vector<std::string> unread_macros_;
  bool has_kernel_tuner_macros_;
  std::string digest_;
  std::string exact_digest_;
  std::string precompiled_;  ///< The foreign includes that the source starts with.
  std::vector<std::string> notices_;
  /// Those that the source changes are left alone round foreign headers, which would undo that.
  std::set<std::string> changed_macros_;
  std::set<std::string> declared_;
};

std::string architecture_of(int major, int minor);

}  // namespace launchfit::detail::inline tuning
