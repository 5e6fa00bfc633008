#pragma once

#include "tuning/evaluate/workers/messages.hpp"
#include "tuning/jit/compile_inputs.hpp"
#include "tuning/problem/instance.hpp"
#include "tuning/problem/objective.hpp"
#include "tuning/space/part.hpp"

namespace launchfit::detail::inline tuning {

struct WorkloadOptions {
  /// One winner is found for them all. An unspecified size is the file's own.
  std::vector<ProblemSize> sizes{ProblemSize{}};
  bool checks_outputs = true;
  Part part{};
  std::string objective{};  ///< By default the file's.
};

/// A problem file and all that it names, read and checked. Makes no call to CUDA.
class Workload {
 public:
  /// Throws InputError or ArgumentError.
  explicit Workload(const std::filesystem::path& file, const WorkloadOptions& options = {});

  [[nodiscard]] const Problem& problem() const { return instance().problem(); }
  /// At the first size.
  [[nodiscard]] const Instance& instance() const { return instances_.front(); }
  [[nodiscard]] const std::vector<Instance>& instances() const { return instances_; }
  [[nodiscard]] const Objective& objective() const { return objective_; }
  /// As a profile keeps it, such as `energy` or `time over 100, 200`. Empty for time at one size.
  [[nodiscard]] std::string objective_text() const;
  /// Nothing where it has no value, or needs an energy that was not measured.
  [[nodiscard]] std::optional<double> metric_of(const Metric& metric,
                                                const TrialRecord& trial) const;
  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const CompileInputs& source() const { return source_; }
  [[nodiscard]] const Parameters& default_configuration() const { return default_; }

  /// Whether an output is checked against what the default configuration gives.
  [[nodiscard]] bool trusts_default() const;

  [[nodiscard]] Setup setup(int ordinal, bool flushes_l2) const;

  /// Of what the file asks for and is not done.
  [[nodiscard]] std::vector<std::string> notices() const;

  /// Of the trial's first kernel at one of the sizes, with its grid in whole clusters.
  [[nodiscard]] Geometry geometry_of(const TrialRecord& trial, std::size_t size = 0) const;
  /// The same at the first size. Throws InputError if CUDA has no such launch.
  [[nodiscard]] Launch launch_of(const TrialRecord& trial) const;

  /// The job, or why no GPU could launch that configuration.
  [[nodiscard]] std::variant<CompileJob, std::string> job_for(
      const Parameters& parameters, const std::string& architecture) const;

  /// For the kernels that give the expected outputs, if there are any.
  [[nodiscard]] std::optional<CompileJob> reference_job(const std::string& architecture) const;

  /// Why the kernel must not be given the arguments. For the default configuration that is a
  /// mistake in the file, and throws InputError.
  [[nodiscard]] std::optional<std::string> argument_fault(const Program& program,
                                                          const Parameters& parameters,
                                                          const CompiledKernel& kernel) const;

  /// Warnings about how the compiled kernel fits the problem. Throws InputError for an argument
  /// that names no variable of the source.
  [[nodiscard]] std::vector<std::string> check_names(const CompiledKernel& kernel) const;

  /// Equal for configurations that would do the very same on the GPU.
  [[nodiscard]] std::string launch_digest(const Parameters& parameters,
                                          const CompiledKernel& kernel) const;

  // Part of the journal's format. With the source's digest, they cover all that decides a result.
  [[nodiscard]] std::string space_digest() const;
  [[nodiscard]] const std::string& arguments_digest() const { return arguments_digest_; }

  /// Of its winner in a profile.
  [[nodiscard]] std::string fingerprint() const {
    return source_.digest() + "-" + arguments_digest_;
  }

 private:
  /// Of all sizes and scalars. Throws InputError if one cannot be launched or passed.
  [[nodiscard]] std::string launches_text(const Parameters& parameters) const;

  std::string text_;
  std::vector<Instance> instances_;
  bool checks_outputs_;
  Space space_ = instance().space(std::span{instances_}.subspan(1));
  Parameters default_;
  Objective objective_;
  CompileInputs source_{problem()};
  std::optional<CompileInputs> reference_;
  std::string arguments_digest_;
};

}  // namespace launchfit::detail::inline tuning
