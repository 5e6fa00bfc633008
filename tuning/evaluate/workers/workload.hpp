#pragma once

#include "tuning/evaluate/workers/messages.hpp"
#include "tuning/jit/compile_inputs.hpp"
#include "tuning/problem/instance.hpp"
#include "tuning/space/part.hpp"

namespace launchfit::detail::inline tuning {

/// A problem file and all that it names, read and checked. Makes no call to CUDA.
class Workload {
 public:
  /// With no size, the file's own. Throws InputError or ArgumentError.
  Workload(const std::filesystem::path& file, const ProblemSize& size, bool checks_outputs,
           const Part& part = {});

  [[nodiscard]] const Problem& problem() const { return instance_.problem(); }
  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const CompileInputs& source() const { return source_; }
  [[nodiscard]] const Parameters& default_configuration() const { return default_; }

  /// Whether an output is checked against what the default configuration gives.
  [[nodiscard]] bool trusts_default() const;

  [[nodiscard]] Setup setup(int ordinal, bool flushes_l2) const;

  /// Of what the file asks for and is not done.
  [[nodiscard]] std::vector<std::string> notices() const;

  /// Throws InputError if CUDA has no such launch.
  [[nodiscard]] Launch launch_of(const Parameters& parameters) const;

  /// The job, or why no GPU could launch that configuration.
  [[nodiscard]] std::variant<CompileJob, std::string> job_for(
      const Parameters& parameters, const std::string& architecture) const;

  /// Why the kernel must not be given the arguments. For the default configuration that is a
  /// mistake in the file, and throws InputError.
  [[nodiscard]] std::optional<std::string> argument_fault(const Parameters& parameters,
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
  [[nodiscard]] std::string scalars_of(const Parameters& parameters) const;
  [[nodiscard]] std::string describe_arguments() const;

  std::string text_;
  Instance instance_;
  bool checks_outputs_;
  Space space_ = instance_.space();
  Parameters default_;
  CompileInputs source_{instance_.problem()};
  std::string arguments_digest_;
};

}  // namespace launchfit::detail::inline tuning
