#pragma once

#include "tuning/jit/compiler.hpp"

namespace launchfit::detail::inline tuning {

/// The toolkit's own compiler, which also takes host code. Only the device's code is kept.
class Nvcc final : public ICompiler {
 public:
  /// Looks on `PATH`, and then in the toolkit. Throws DeviceError.
  Nvcc();

  [[nodiscard]] std::string title() const override { return title_; }
  [[nodiscard]] CompiledKernel compile(const CompileJob& job) const override;

 private:
  std::string program_;
  std::string title_;
};

}  // namespace launchfit::detail::inline tuning
