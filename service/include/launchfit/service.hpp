#pragma once

#include <memory>
#include <optional>
#include <string>

#include <launchfit/optimizer.hpp>
#include <launchfit/options.hpp>

namespace launchfit {

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): this header is C++17.
namespace detail {
inline namespace service {
class IPlatform;
}  // namespace service
}  // namespace detail

/// Serves launch sizes to a process. Any thread may call any member at any time.
///
/// Constructing, `initialize` and registering do not start CUDA, so a fork may follow them. Every
/// member is virtual, so that a plugin's calls run in the module that made the service.
class Service : public IKernelSizeOptimizer {
 public:
  /// With `Learn` it attaches CUPTI, so make it before the program starts CUDA, or else while the
  /// program is idle and captures no graph. Throws InputError for a bad option or `LAUNCHFIT_*`
  /// variable.
  explicit Service(Options options = {});

  /// Not public API: lets Launchfit's own tools and tests stand something in for CUDA.
  Service(Options options, std::unique_ptr<detail::IPlatform> platform);

  /// Saves nothing; call `finalize` for that.
  ~Service() override;

  /// Reads the input profiles, once. The first look-up does it otherwise.
  virtual void initialize();

  /// Opens the calling thread's current GPU and sizes the kernels registered so far, so that
  /// faults show now and not at a first launch. Throws DeviceError or ForkError.
  virtual void initialize_CUDA();

  /// Ends the learning in progress and logs its results. Merges the sizes for each GPU that this
  /// process opened into the output file. Look-ups may go on, and it may be called again. If saving
  /// fails it logs one warning and returns false, or throws SaveError under `Strict`.
  virtual bool finalize();

  /// A hash of the sizes that the current GPU serves for the kernels registered so far. Under
  /// `Frozen`, ranks that run one build and have equal digests get equal answers.
  [[nodiscard]] virtual std::string digest() const;

  /// The share of the current GPU that other work is taking, in percent; nothing if it is unknown.
  [[nodiscard]] virtual std::optional<int> usage() const;

  /// Sets it, in place of the `Usage` option's source from now on. `Frozen` ignores it.
  virtual void set_usage(int percent);

  /// The text of one profile with all that this service has read and tuned, and what it had learned
  /// by the last `finalize`. Ranks that make a `Frozen` service with it as `Options::profile`
  /// launch alike. Makes no CUDA call.
  [[nodiscard]] virtual std::string profile() const;

  [[nodiscard]] KernelHandle find_kernel(ToolName name, int index = 0) const override;
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  LaunchConfiguration get_launch_configuration(ToolName name, int number = 0,
                                               int dynamic_memory = 0) const override;
  [[nodiscard]] bool can_use_cooperative_groups() const override;
  [[nodiscard]] bool can_use_dynamic_parallelism() const override;
  [[nodiscard]] bool should_use_minimal_kernel_sizes() const override;

 private:
  void register_batch(const detail::KernelBatch& batch) override;
  [[nodiscard]] std::optional<Variant> serve_variant(
      const detail::VariantRequest& request) const override;
  [[nodiscard]] detail::IVariantStore* variant_store() const override;
  [[nodiscard]] KernelHandle find_or_register(const detail::KernelFunction& kernel) const override;

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace launchfit
