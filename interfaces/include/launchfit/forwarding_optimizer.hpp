#pragma once

#include <launchfit/optimizer.hpp>

namespace launchfit {

/// A base for a framework's own service class. It makes that class an `IKernelSizeOptimizer` which
/// passes every call to another, usually a `Service` that the class owns. The interface is a
/// virtual base, so the framework's own interfaces may derive from it too.
class ForwardingOptimizer : public virtual IKernelSizeOptimizer {
 public:
  [[nodiscard]] KernelHandle find_kernel(ToolName name, int index = 0) const override {
    return checked_optimizer().find_kernel(name, index);
  }
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  LaunchConfiguration get_launch_configuration(ToolName name, int number = 0,
                                               int dynamic_memory = 0) const override {
    return checked_optimizer().get_launch_configuration(name, number, dynamic_memory);
  }
  [[nodiscard]] bool can_use_cooperative_groups() const override {
    return checked_optimizer().can_use_cooperative_groups();
  }
  [[nodiscard]] bool can_use_dynamic_parallelism() const override {
    return checked_optimizer().can_use_dynamic_parallelism();
  }
  [[nodiscard]] bool should_use_minimal_kernel_sizes() const override {
    return checked_optimizer().should_use_minimal_kernel_sizes();
  }

 private:
  /// Where the calls go. Every call asks anew, on the caller's thread, so the optimizer may be made
  /// after this object is. What this throws reaches the caller.
  [[nodiscard]] virtual IKernelSizeOptimizer& optimizer() const = 0;

  [[nodiscard]] IKernelSizeOptimizer& checked_optimizer() const {
    IKernelSizeOptimizer& target = optimizer();
    target.check_layout();
    return target;
  }

  void register_batch(const detail::KernelBatch& batch) final {
    checked_optimizer().register_batch(batch);
  }
  [[nodiscard]] KernelHandle find_or_register(const detail::KernelFunction& kernel) const final {
    return checked_optimizer().find_or_register(kernel);
  }
  [[nodiscard]] std::optional<Variant> serve_variant(
      const detail::VariantRequest& request) const final {
    return checked_optimizer().serve_variant(request);
  }
  [[nodiscard]] detail::IVariantStore* variant_store() const final {
    return checked_optimizer().variant_store();
  }
};

}  // namespace launchfit
