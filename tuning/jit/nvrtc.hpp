#pragma once

#include <memory>
#include <string>

#include "tuning/jit/compile_job.hpp"

namespace launchfit::detail::inline tuning {

/// NVRTC, loaded at run time. It never starts CUDA, so a fork may follow. Thread-safe.
class Nvrtc {
 public:
  /// Throws DeviceError if there is none.
  Nvrtc();

  /// As `13.0.88`, as far as the library's file name tells.
  [[nodiscard]] const std::string& version() const { return version_; }

  /// Throws CompileFailure, or InputError for an option that it refuses.
  [[nodiscard]] CompiledKernel compile(const CompileJob& job) const;

 private:
  struct Calls;

  [[nodiscard]] std::string option_fault(const CompileJob& job, const std::string& errors) const;

  std::shared_ptr<const Calls> calls_;
  std::string version_;
  std::string toolkit_headers_;
  std::vector<std::string> own_options_;
};

}  // namespace launchfit::detail::inline tuning
