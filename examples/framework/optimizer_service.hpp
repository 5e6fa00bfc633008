#pragma once

// The framework's own service, under the names that it had before it used Launchfit.

#include <optional>

#include <launchfit/atlas_interface.hpp>
#include <launchfit/forwarding_optimizer.hpp>
#include <launchfit/service.hpp>

/// What the framework asks of each of its services.
struct IService {
  virtual ~IService() = default;
  virtual void initialize() = 0;
  virtual bool finalize() = 0;
};

struct IGPUKernelSizeOptimizerSvc : virtual IService, virtual IGPUKernelSizeOptimizer {
  virtual void initialize_CUDA() = 0;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the two bases share only an interface.
class GPUKernelSizeOptimizerSvc final : public IGPUKernelSizeOptimizerSvc,
                                        public launchfit::ForwardingOptimizer {
 public:
  /// The framework fills these in from its properties, before it calls `initialize`.
  launchfit::Options options;

  void initialize() override { service_.emplace(options).initialize(); }
  void initialize_CUDA() override { optimizer().initialize_CUDA(); }
  bool finalize() override { return optimizer().finalize(); }

 private:
  [[nodiscard]] launchfit::Service& optimizer() const override {
    if (!service_) throw launchfit::Error("GPUKernelSizeOptimizerSvc has not been initialized");
    return *service_;
  }

  mutable std::optional<launchfit::Service> service_;
};
