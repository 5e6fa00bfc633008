#pragma once

#include <array>
#include <list>
#include <map>
#include <mutex>

#include <launchfit/source_kernel.hpp>
#include "kernels/library/family_space.hpp"

namespace launchfit::detail::inline kernels {

/// Raise it when a change to a kernel outdates the results that users have stored. A family
/// that has a `fingerprint` needs a new one too.
inline constexpr const char* kernels_version = "1";

/// A family's space, and the arrays to run it on.
struct FamilyJob {
  FamilySpace family{};
  TuningOptions options{};
  std::vector<Check> checks{};
  std::vector<Buffer> in_place{};
  std::function<void(const CompiledVariant&, CUstream_st*)> launch{};
};

/// The job's own, with the family's ranking.
TuningOptions options_of(const FamilyJob& job);

struct ReadyKernel {
  CompiledVariant code;
  KernelChoice choice;
};

enum class Family { Transpose, Helmholtz, HelmholtzFp32, Smm };

/// Throws ArgumentError if it is null or not aligned.
void require_array(const char* what, const void* array, int element_bytes);

/// Throws ArgumentError if they overlap.
void require_apart(const char* what, const void* output, const void* input, std::int64_t bytes);

/// Sets the limit on trials, unless the user has chosen how to stop.
void stop_by_default(TuningOptions& options, std::size_t trials);

inline const KernelChoice no_work{};

/// What a KernelLibrary holds: for each shape and GPU, the kernel that was chosen.
class VariantCache {
 public:
  using Shape = std::array<std::int64_t, 5>;

  VariantCache(const IKernelSizeOptimizer& service, KernelLibraryOptions options)
      : service_(service), options_(std::move(options)) {}

  [[nodiscard]] const KernelLibraryOptions& options() const { return options_; }
  [[nodiscard]] model::Device device() const { return model::Device::current(service_); }

  /// Null until `add` has been called for it.
  const ReadyKernel* find(Family family, const Shape& shape);

  /// Of threads that race here, all get the first one's.
  const ReadyKernel& add(Family family, const Shape& shape, const FamilySpace& space,
                         Variant variant);

  /// These two do as the public functions of the same names.
  [[nodiscard]] Variant serve_or_predict(const FamilyJob& job) const;
  [[nodiscard]] Variant serve_or_tune(const FamilyJob& job, CUstream_st* stream) const;

  /// Every shape of the family is then chosen afresh, since others may now borrow this result.
  TuningResult tune(Family family, const FamilyJob& job, CUstream_st* stream);

  /// It holds its own compiled kernels, so the losers are unloaded when it goes.
  [[nodiscard]] TuningProblem problem_of(const FamilyJob& job, CUstream_st* stream) const;

 private:
  using Key = std::tuple<Family, int, Shape>;

  static Key key_of(Family family, const Shape& shape);

  const IKernelSizeOptimizer& service_;
  const KernelLibraryOptions options_;

  /// Never held during a call of the service, which may be tuning a pipeline that calls us.
  std::mutex mutex_;
  std::map<Key, const ReadyKernel*> table_;
  std::list<ReadyKernel> all_;  ///< Only grows, since callers hold references into it.
  std::map<const char*, KernelCode> code_;
};

}  // namespace launchfit::detail::inline kernels
