#pragma once

#include <cstdint>
#include <memory>

#include <launchfit/tuner.hpp>

// Three kernel families, compiled at run time for the calling thread's GPU. Pointers are to GPU
// memory, and outputs must not overlap inputs. The functions queue their work on the stream. The
// first call for a shape may take seconds. A mistake in the arguments throws ArgumentError.

// GCC takes a returned choice for a part of a temporary shape. It belongs to the library.
#if defined(__GNUC__) && __GNUC__ >= 13
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdangling-reference"
#endif

namespace launchfit {

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): this header is C++17.
namespace detail {
inline namespace kernels {
class VariantCache;
}  // namespace kernels
}  // namespace detail

/// How each family is tuned.
struct KernelLibraryOptions {
  TuningOptions transpose{};       ///< For transposes.
  TuningOptions helmholtz{};       ///< For the Helmholtz operator.
  TuningOptions smm{};             ///< For stacks of small products.
  TuningOptions helmholtz_fp32{};  ///< For the Helmholtz operator in single precision.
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

/// What a call ran with, which lives as long as the library. `Origin::Borrowed` is the result
/// of a nearby size, and `Origin::Trial` the untimed first choice. No work gives no parameters.
struct KernelChoice {
  Parameters parameters{};        ///< The family's configuration.
  Origin origin = Origin::Trial;  ///< Where that came from.
};

/// The output's axes, fastest first. The input's are x, y, z.
enum class Permutation { YXZ, ZXY, YZX, ZYX };

/// The input of a transpose, and the order of its output.
struct TransposeShape {
  ProblemSize size{0};                         ///< Leave z at 1 for a matrix.
  int element_bytes = 4;                       ///< 2, 4, 8 or 16. Both arrays are aligned to that.
  Permutation permutation = Permutation::YXZ;  ///< The order of the output's axes.
};

/// Copies the input with its axes in another order. An untuned shape takes the model's first
/// choice.
const KernelChoice& transpose(const KernelLibrary& library, const TransposeShape& shape,
                              const void* input, void* output, CUstream_st* stream = nullptr);

/// The size of a mesh.
struct HelmholtzShape {
  int lx = 0;                 ///< Points along an element's edge, from 2 to 16.
  std::int64_t elements = 0;  ///< Each has `lx` cubed points.
};

/// Point (i, j, k) of element e is at `i + lx * (j + lx * (k + lx * e))`.
struct HelmholtzFields {
  double* w = nullptr;          ///< The result.
  const double* u = nullptr;    ///< The field that the operator is applied to.
  const double* dx = nullptr;   ///< The derivative matrices: lx by lx, column-major.
  const double* dy = nullptr;   ///< As `dx`, along y.
  const double* dz = nullptr;   ///< As `dx`, along z.
  const double* h1 = nullptr;   ///< The diffusion coefficient at each point.
  const double* g11 = nullptr;  ///< The geometric factors, a symmetric matrix G at each point.
  const double* g22 = nullptr;  ///< G(2, 2).
  const double* g33 = nullptr;  ///< G(3, 3).
  const double* g12 = nullptr;  ///< G(1, 2).
  const double* g13 = nullptr;  ///< G(1, 3).
  const double* g23 = nullptr;  ///< G(2, 3).
};

/// `w = D^T h1 G D u` in each element. An untuned shape is tuned first, and saved.
const KernelChoice& helmholtz(const KernelLibrary& library, const HelmholtzShape& shape,
                              const HelmholtzFields& fields, CUstream_st* stream = nullptr);

/// `HelmholtzFields` in single precision.
struct HelmholtzFieldsFp32 {
  float* w = nullptr;          ///< The result.
  const float* u = nullptr;    ///< The field that the operator is applied to.
  const float* dx = nullptr;   ///< The derivative matrices: lx by lx, column-major.
  const float* dy = nullptr;   ///< As `dx`, along y.
  const float* dz = nullptr;   ///< As `dx`, along z.
  const float* h1 = nullptr;   ///< The diffusion coefficient at each point.
  const float* g11 = nullptr;  ///< The geometric factors, a symmetric matrix G at each point.
  const float* g22 = nullptr;  ///< G(2, 2).
  const float* g33 = nullptr;  ///< G(3, 3).
  const float* g12 = nullptr;  ///< G(1, 2).
  const float* g13 = nullptr;  ///< G(1, 3).
  const float* g23 = nullptr;  ///< G(2, 3).
};

/// `helmholtz` in single precision, which is tuned apart from it.
const KernelChoice& helmholtz_fp32(const KernelLibrary& library, const HelmholtzShape& shape,
                                   const HelmholtzFieldsFp32& fields,
                                   CUstream_st* stream = nullptr);

/// A is m by k, B is k by n, and C is m by n. Each is from 1 to 64.
struct SmmShape {
  int m = 0;  ///< Rows of A and C.
  int n = 0;  ///< Columns of B and C.
  int k = 0;  ///< Columns of A, and rows of B.
};

/// A and C are column-major. B is stored transposed: B(l, j) is at `l * n + j`.
struct SmmStack {
  /// For each product, the offsets of its A, B and C, in elements and counted from 1. They are not
  /// checked. It is faster if equal offsets of C are together.
  const std::int32_t* triples = nullptr;
  int count = 0;              ///< The number of products.
  const double* a = nullptr;  ///< All the A matrices.
  const double* b = nullptr;  ///< All the B matrices.
  double* c = nullptr;        ///< All the C matrices.
};

/// `C += A B` for each product, by atomic additions. An untuned shape takes a rule of thumb.
const KernelChoice& smm(const KernelLibrary& library, const SmmShape& shape, const SmmStack& stack,
                        CUstream_st* stream = nullptr);

/// Tunes now, on random data, by default among the model's first five. The service keeps the
/// winner.
TuningResult tune(const KernelLibrary& library, const TransposeShape& shape);
/// Tunes now, on random data, by default among 48 candidates. The service keeps the winner.
TuningResult tune(const KernelLibrary& library, const HelmholtzShape& shape);
/// The same for `helmholtz_fp32`.
TuningResult tune_fp32(const KernelLibrary& library, const HelmholtzShape& shape);
/// Tunes now, on random data, by default among 200 candidates. The service keeps the winner.
TuningResult tune(const KernelLibrary& library, const SmmShape& shape);

}  // namespace launchfit

#if defined(__GNUC__) && __GNUC__ >= 13
#pragma GCC diagnostic pop
#endif
