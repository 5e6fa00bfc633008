#pragma once

#include <map>
#include <optional>

#include "tuning/jit/compiler.hpp"

namespace launchfit::detail::inline tuning {

/// NVRTC, loaded at run time.
class Nvrtc final : public ICompiler {
 public:
  /// As for `make_compiler`.
  explicit Nvrtc(const std::filesystem::path& own_folder = {});

  /// With as much of the version as the library's file name tells.
  [[nodiscard]] std::string title() const override { return "NVRTC " + version_; }
  [[nodiscard]] CompiledKernel compile(const CompileJob& job) const override;

 private:
  struct Calls;

  [[nodiscard]] CompiledKernel compile_as_given(const CompileJob& job) const;
  [[nodiscard]] std::optional<std::filesystem::path> toolkit_header(const std::string& name) const;
  /// By name, for all that it must not read from disk.
  [[nodiscard]] std::map<std::string, std::string> headers_for(const CompileJob& job) const;
  [[nodiscard]] std::string option_fault(const CompileJob& job, const std::string& errors) const;
  [[nodiscard]] std::string advice_on(const std::string& errors) const;

  std::shared_ptr<const Calls> calls_;
  std::string version_;
  std::vector<std::filesystem::path> toolkit_headers_;
  std::vector<std::string> own_options_;
  std::filesystem::path precompiled_folder_;
};

}  // namespace launchfit::detail::inline tuning
