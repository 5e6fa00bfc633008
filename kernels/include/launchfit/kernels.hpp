#pragma once

#include <cstdint>
#include <memory>

#include <launchfit/tuner.hpp>

// Three kernel families, compiled at run time for the calling thread's GPU. Pointers are to GPU
// memory, and outputs must not overlap inputs. The functions queue their work on the stream. The
// first call for a shape may take seconds. A mistake in the arguments throws ArgumentError.

namespace launchfit {

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): this header is C++17.
namespace detail {
inline namespace kernels {
class VariantCache;
}  // namespace kernels
}  // namespace detail

struct KernelLibraryOptions {
  TuningOptions transpose{};
  TuningOptions helmholtz{};
  TuningOptions smm{};
};

/// Holds the compiled kernels, so it must outlive the work and the graphs that use them. Any thread
/// may use one, on any GPU.
class KernelLibrary {
 public:
  /// Makes no CUDA call. The service gives the profiles and saves results, and must outlive it.
  explicit KernelLibrary(const IKernelSizeOptimizer& service, KernelLibraryOptions options = {});

  /// Not public API.
  [[nodiscard]] detail::VariantCache& shelf() const { return *cache_; }

 private:
  std::shared_ptr<detail::VariantCache> cache_;
};

/// What a call ran with, which lives as long as the library. `Origin::Borrowed` is a prediction
/// from other shapes, and `Origin::Trial` the untimed first choice. No work gives no parameters.
struct KernelChoice {
  Parameters parameters{};
  Origin origin = Origin::Trial;
};

/// The output's axes, fastest first. The input's are x, y, z.
enum class Permutation { YXZ, ZXY, YZX, ZYX };

struct TransposeShape {
  ProblemSize size{0};    ///< Leave z at 1 for a matrix.
  int element_bytes = 4;  ///< 4, 8 or 16. Both arrays must be aligned to that.
  Permutation permutation = Permutation::YXZ;
};

/// An untuned shape takes the model's first choice.
const KernelChoice& transpose(const KernelLibrary& library, const TransposeShape& shape,
                              const void* input, void* output, CUstream_st* stream = nullptr);

struct HelmholtzShape {
  int lx = 0;  ///< Points along an element's edge, from 2 to 12.
  std::int64_t elements = 0;
};

/// Point (i, j, k) of element e is at `i + lx * (j + lx * (k + lx * e))`.
struct HelmholtzFields {
  double* w = nullptr;
  const double* u = nullptr;
  const double* dx = nullptr;  ///< The derivative matrices: lx by lx, column-major.
  const double* dy = nullptr;
  const double* dz = nullptr;
  const double* h1 = nullptr;
  const double* g11 = nullptr;  ///< The geometric factors, a symmetric matrix G at each point.
  const double* g22 = nullptr;
  const double* g33 = nullptr;
  const double* g12 = nullptr;
  const double* g13 = nullptr;
  const double* g23 = nullptr;
};

/// `w = D^T h1 G D u` in each element. An untuned shape is tuned first, and saved.
const KernelChoice& helmholtz(const KernelLibrary& library, const HelmholtzShape& shape,
                              const HelmholtzFields& fields, CUstream_st* stream = nullptr);

/// A is m by k, B is k by n, and C is m by n. Each is from 1 to 64.
struct SmmShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

/// A and C are column-major. B is stored transposed: B(l, j) is at `l * n + j`.
struct SmmStack {
  /// For each product, the offsets of its A, B and C, in elements and counted from 1. They are not
  /// checked. It is faster if equal offsets of C are together.
  const std::int32_t* triples = nullptr;
  int count = 0;
  const double* a = nullptr;
  const double* b = nullptr;
  double* c = nullptr;
};

/// `C += A B` for each product, by atomic additions. An untuned shape is predicted from tuned ones.
const KernelChoice& smm(const KernelLibrary& library, const SmmShape& shape, const SmmStack& stack,
                        CUstream_st* stream = nullptr);

// These tune now, on random data of their own, and the service saves and serves the winner.

/// By default among the model's first five.
TuningResult tune(const KernelLibrary& library, const TransposeShape& shape);
TuningResult tune(const KernelLibrary& library, const HelmholtzShape& shape);
TuningResult tune(const KernelLibrary& library, const SmmShape& shape);

}  // namespace launchfit
