// Compiled at run time: the Helmholtz operator's `1d` and `kstep` formulations, in which a thread
// sums up one point's derivatives at a time.

#ifndef __CUDACC_RTC__
#include "kernels/helmholtz/operands.cuh"
#endif

/// The derivative matrices as `[column][row]`, and their transposes.
template <typename Real, int Lx>
struct alignas(16) Matrices {
  Real x[Lx][Lx];
  Real y[Lx][Lx];
  Real z[Lx][Lx];
  Real xt[Lx][Lx];
  Real yt[Lx][Lx];
  Real zt[Lx][Lx];

  /// By the whole block, which must then synchronise.
  __device__ void load(const Fields<Real>& fields) {
    for (unsigned i = threadIdx.x; i < Lx * Lx; i += blockDim.x) {
      x[i / Lx][i % Lx] = xt[i % Lx][i / Lx] = __ldg(fields.dx + i);
      y[i / Lx][i % Lx] = yt[i % Lx][i / Lx] = __ldg(fields.dy + i);
      z[i / Lx][i % Lx] = zt[i % Lx][i / Lx] = __ldg(fields.dz + i);
    }
  }
};

/// A block of `Chunk` threads strides over the points of its elements, which lie whole in shared
/// memory: four values for each point.
template <typename Real, int Lx, int Elements, int Chunk>
__global__ void __launch_bounds__(Chunk)
    helmholtz_1d(const Fields<Real> fields, long long elements) {
  constexpr int plane = Lx * Lx;
  constexpr int volume = plane * Lx;
  __shared__ Matrices<Real, Lx> d;
  extern __shared__ double cubes[];
  auto* const u = reinterpret_cast<Real*>(cubes);
  Real* const r = u + Elements * volume;
  Real* const s = r + Elements * volume;
  Real* const t = s + Elements * volume;
  const long long first = 1LL * blockIdx.x * Elements * volume;
  const auto points = static_cast<int>(min(1LL * Elements * volume, elements * volume - first));
  const auto for_each_point = [&](auto visit) {
#pragma unroll 2
    for (int p = static_cast<int>(threadIdx.x); p < points; p += Chunk)
      visit(p, p % Lx, p / Lx % Lx, p / plane % Lx);
  };

  for_each_point([&](int p, int, int, int) { u[p] = __ldg(fields.u + first + p); });
  d.load(fields);
  __syncthreads();
  for_each_point([&](int p, int i, int j, int k) {
    const Metric<Real> metric = Metric<Real>::at(fields, first + p);
    Gradient<Real> slope{};
#pragma unroll
    for (int l = 0; l < Lx; ++l) {
      slope.r += d.x[l][i] * u[p + (l - i)];
      slope.s += d.y[l][j] * u[p + (l - j) * Lx];
      slope.t += d.z[l][k] * u[p + (l - k) * plane];
    }
    const Gradient<Real> flux = metric.times(slope);
    r[p] = flux.r;
    s[p] = flux.s;
    t[p] = flux.t;
  });
  __syncthreads();
  for_each_point([&](int p, int i, int j, int k) {
    Real sum = 0;
#pragma unroll
    for (int l = 0; l < Lx; ++l) {
      sum += d.xt[l][i] * r[p + (l - i)];
      sum += d.yt[l][j] * s[p + (l - j) * Lx];
      sum += d.zt[l][k] * t[p + (l - k) * plane];
    }
    fields.w[first + p] = sum;
  });
}

/// One thread's line of a matrix, which it reads at every step. Holding it in registers spares
/// shared memory, whose bandwidth is the limit at high orders.
template <typename Real, int Lx, bool IsHeld>
class Line {
 public:
  __device__ Line(const Real* first, int stride) : first_(first), stride_(stride) {
#pragma unroll
    for (int l = 0; l < Lx && IsHeld; ++l) held_[l] = first[l * stride];
  }

  __device__ Real operator[](int l) const { return IsHeld ? held_[l] : first_[l * stride_]; }

 private:
  const Real* first_;
  int stride_;
  Real held_[Lx]{};
};

/// A plane of threads walks through each element, with its columns of u and w in registers and the
/// factors of the next `Ahead` layers in flight. `Held` counts the matrices, of Dx and Dy, that
/// stay in registers. Layers alternate between two buffers, so that a step needs only one barrier.
template <typename Real, int Lx, int Elements, int Ahead, int Held, int MinBlocks>
__global__ void __launch_bounds__(Lx* Lx* Elements, MinBlocks)
    helmholtz_kstep(const Fields<Real> fields, long long elements) {
  constexpr int plane = Lx * Lx;
  struct alignas(16) Layer {
    Real u[Lx][Lx];
    Real r[Lx][Lx];
    Real s[Lx][Lx];
  };
  __shared__ Matrices<Real, Lx> d;
  __shared__ Layer all_layers[Elements][2];
  const auto thread = static_cast<int>(threadIdx.x);
  const int i = thread % Lx;
  const int j = thread / Lx % Lx;
  Layer* const layers = all_layers[thread / plane];
  // Spare threads repeat the last element, so that they reach the barriers.
  const long long element = 1LL * blockIdx.x * Elements + thread / plane;
  const long long first = min(element, elements - 1) * plane * Lx + thread % plane;

  Real u[Lx];
  Real w[Lx]{};
  Metric<Real> metrics[Lx];
#pragma unroll
  for (int k = 0; k < Lx; ++k) u[k] = __ldg(fields.u + first + k * plane);
#pragma unroll
  for (int k = 0; k < Ahead; ++k) metrics[k] = Metric<Real>::at(fields, first + k * plane);
  d.load(fields);
  layers[0].u[j][i] = u[0];
  __syncthreads();
  const Line<Real, Lx, (Held > 0)> dx{&d.x[0][i], Lx};
  const Line<Real, Lx, (Held > 0)> dxt{&d.xt[0][i], Lx};
  const Line<Real, Lx, (Held > 1)> dy{&d.yt[j][0], 1};
  const Line<Real, Lx, (Held > 1)> dyt{&d.y[j][0], 1};

#pragma unroll
  for (int k = 0; k < Lx; ++k) {
    Layer& layer = layers[k % 2];
    Gradient<Real> slope{};
#pragma unroll
    for (int l = 0; l < Lx; ++l) {
      slope.r += dx[l] * layer.u[j][l];
      slope.s += dy[l] * layer.u[l][i];
      slope.t += d.zt[k][l] * u[l];
    }
    const Gradient<Real> flux = metrics[k].times(slope);
    if (k + Ahead < Lx) metrics[k + Ahead] = Metric<Real>::at(fields, first + (k + Ahead) * plane);
#pragma unroll
    for (int l = 0; l < Lx; ++l) w[l] += d.zt[k][l] * flux.t;
    layer.r[j][i] = flux.r;
    layer.s[j][i] = flux.s;
    if (k + 1 < Lx) layers[(k + 1) % 2].u[j][i] = u[k + 1];
    __syncthreads();
    Real along_y = 0;
#pragma unroll
    for (int l = 0; l < Lx; ++l) {
      w[k] += dxt[l] * layer.r[j][l];
      along_y += dyt[l] * layer.s[l][i];
    }
    w[k] += along_y;
  }
  if (element >= elements) return;
#pragma unroll
  for (int k = 0; k < Lx; ++k) fields.w[first + k * plane] = w[k];
}
