#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <launchfit/optimizer.hpp>
#include "service/src/gpus.hpp"
#include "service/variants/fitting.hpp"

namespace launchfit::detail::inline service {

struct VariantQuery {
  std::string_view tool;
  int index = 0;
  ProblemSize size{};
  bool reads_output = false;  ///< Also what the output file held when it was last read.
  bool of_any_gpu = false;
};

struct VariantMatches {
  std::vector<VariantMatch> ranked{};  ///< Best first.
  int usage = 0;                       ///< What they were ranked for.
  std::shared_ptr<const Catalog> keeps_alive{};
};

/// What the tuner needs of a service. The calls are virtual so that, from a plugin, they run in the
/// module that made the service. All are for the calling thread's GPU.
class IVariantStore {
 public:
  [[nodiscard]] virtual const Options& options() const = 0;
  [[nodiscard]] virtual Target target(const CallerRuntime& runtime) = 0;
  [[nodiscard]] virtual VariantMatches matches(const VariantQuery& query) = 0;

  /// Takes in what other processes have saved.
  virtual void read_output() = 0;

  /// Serves it from now on, and saves it unless the options forbid that.
  virtual void keep(std::string_view tool, const TunedVariant& variant) = 0;

  /// Logs a warning once for each subject. Under `Strict` a mistake always throws InputError.
  virtual void report(const std::string& subject, const std::string& message, bool is_mistake) = 0;

  /// Held while tuning, since two tunings would spoil each other's times.
  [[nodiscard]] virtual std::recursive_mutex& tuning_mutex() = 0;

 protected:
  ~IVariantStore() = default;
};

struct StoreAccess {
  static IVariantStore* of(const IKernelSizeOptimizer& optimizer) {
    return optimizer.variant_store();
  }
};

/// The tuned variants of the input profiles, and those that this process has tuned.
class VariantStore final : public IVariantStore {
 public:
  VariantStore(const Options& options, const Log& log, Inputs& inputs, Gpus& gpus,
               IPlatform& platform)
      : options_(options), log_(log), inputs_(inputs), gpus_(gpus), platform_(platform) {}

  std::optional<Variant> serve(const VariantRequest& request);

  /// Those of the output file, as it was last read.
  [[nodiscard]] Profile saved_variants();
  [[nodiscard]] Profile tuned_here() const;

  [[nodiscard]] const Options& options() const override { return options_; }
  [[nodiscard]] Target target(const CallerRuntime& runtime) override;
  [[nodiscard]] VariantMatches matches(const VariantQuery& query) override;
  void read_output() override;
  void keep(std::string_view tool, const TunedVariant& variant) override;
  void report(const std::string& subject, const std::string& message, bool is_mistake) override;
  [[nodiscard]] std::recursive_mutex& tuning_mutex() override { return tuning_mutex_; }

 private:
  std::shared_ptr<const Catalog> output();

  const Options& options_;
  const Log& log_;
  Inputs& inputs_;
  Gpus& gpus_;
  IPlatform& platform_;
  std::recursive_mutex tuning_mutex_;

  // Under `table_mutex()`.
  Catalog tuned_here_;
  std::shared_ptr<const Catalog> output_;
  std::set<std::string> reported_;
};

}  // namespace launchfit::detail::inline service
