// Compiled at run time: the Helmholtz operator's `pencil` and `dmma` formulations. They multiply
// whole lines of points by a derivative matrix, so a value leaves shared memory once and not Lx
// times. They need compute capability 8.0.
//
// A block has a thread for each line along z of its elements. That line stays in registers, while
// the lines along x and along y are multiplied in place, in two copies in shared memory.

#ifndef __CUDACC_RTC__
#include "kernels/helmholtz/operands.cuh"
#endif

/// A derivative matrix, as `[column][row]`. Each column starts at a multiple of 16 bytes.
template <typename Real, int Lx>
struct Matrix {
  struct alignas(16) Column {
    Real rows[Lx];
  };

  template <bool IsTransposed>
  [[nodiscard]] __device__ Real at(int row, int column) const {
    return IsTransposed ? columns[row].rows[column] : columns[column].rows[row];
  }

  Column columns[Lx];
};

/// A block's points in shared memory, as lines along x or y. The host chooses the pitches, so that
/// lanes use different banks.
template <typename Real, int Lx, bool IsAlongX, int RowPitch, int LayerPitch>
struct Lines {
  /// The layers of all the block's elements are counted together.
  [[nodiscard]] __device__ Real& point(int i, int j, int layer) const {
    return values[i + RowPitch * j + LayerPitch * layer];
  }

  [[nodiscard]] __device__ Real& along(int line, int l) const {
    return IsAlongX ? point(l, line % Lx, line / Lx) : point(line % Lx, l, line / Lx);
  }

  Real* values;
};

/// Multiplies `Width` lines in registers, and reads each entry of the matrix once.
template <bool IsTransposed, int Width, typename Real, int Lx>
__device__ void multiply_held(const Matrix<Real, Lx>& matrix, Real (&lines)[Width][Lx]) {
  Real sums[Width][Lx]{};
#pragma unroll
  for (int stored = 0; stored < Lx * Lx; ++stored) {
    const int row = IsTransposed ? stored / Lx : stored % Lx;
    const int column = IsTransposed ? stored % Lx : stored / Lx;
    const Real entry = matrix.template at<IsTransposed>(row, column);
#pragma unroll
    for (int i = 0; i < Width; ++i) sums[i][row] += entry * lines[i][column];
  }
#pragma unroll
  for (int i = 0; i < Width * Lx; ++i) lines[i / Lx][i % Lx] = sums[i / Lx][i % Lx];
}

/// The first threads, by `rank`, each multiply `Width` of the `Count` lines.
template <bool IsTransposed, int Count, int Width, typename Real, int Lx, typename Cube>
__device__ void multiply_plainly(const Matrix<Real, Lx>& matrix, Cube lines, int rank) {
  constexpr int threads = (Count + Width - 1) / Width;
  if (rank >= threads) return;
  const auto for_each_value = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < Width * Lx; ++i) {
      const int line = rank + i / Lx * threads;
      if (Count % Width == 0 || line < Count) visit(i / Lx, i % Lx, lines.along(line, i % Lx));
    }
  };
  Real held[Width][Lx]{};
  for_each_value([&](int i, int l, const Real& value) { held[i][l] = value; });
  multiply_held<IsTransposed>(matrix, held);
  for_each_value([&](int i, int l, Real& value) { value = held[i][l]; });
}

/// A warp's `sums += a b`, for `Halves` fragments of 8 by 4 and one of 4 by 8.
template <int Halves>
__device__ void add_product([[maybe_unused]] double (&sums)[Halves][2],
                            [[maybe_unused]] const double (&a)[Halves], [[maybe_unused]] double b) {
#if __CUDA_ARCH__ >= 800
  // From Hopper on, only pairs of fragments run at the full rate.
  if constexpr (Halves == 2 && __CUDA_ARCH__ >= 900) {
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(sums[0][0]), "+d"(sums[0][1]), "+d"(sums[1][0]), "+d"(sums[1][1])
        : "d"(a[0]), "d"(a[1]), "d"(b));
  } else {
#pragma unroll
    for (int half = 0; half < Halves; ++half) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                   : "+d"(sums[half][0]), "+d"(sums[half][1])
                   : "d"(a[half]), "d"(b));
    }
  }
#endif
}

/// Each warp multiplies 32 of the `Count` lines, 8 at a time, with zeros past the edges.
template <bool IsTransposed, int Count, int Lx, typename Cube>
__device__ void multiply_on_tensor_cores(const Matrix<double, Lx>& matrix, Cube lines) {
  constexpr int steps = (Lx + 3) / 4;
  constexpr int halves = (Lx + 7) / 8;
  const auto quad = static_cast<int>(threadIdx.x % 32 / 4);
  const auto in_quad = static_cast<int>(threadIdx.x % 4);
  double a[steps][halves]{};
#pragma unroll
  for (int i = 0; i < steps * halves; ++i) {
    const int row = 8 * (i % halves) + quad;
    const int column = 4 * (i / halves) + in_quad;
    if (row < Lx && column < Lx)
      a[i / halves][i % halves] = matrix.template at<IsTransposed>(row, column);
  }
#pragma unroll
  for (int group = 0; group < 4; ++group) {
    const int first = static_cast<int>(threadIdx.x / 32) * 32 + 8 * group;
    if (Count % 32 != 0 && first >= Count) break;
    // In this order, neither the loads nor the stores of half a warp meet in a bank.
    const auto line_of = [first](int column) { return first + (column ^ (column / 4)); };
    const auto exists = [](int line, int l) { return (Count % 8 == 0 || line < Count) && l < Lx; };
    double sums[halves][2]{};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int l = 4 * step + in_quad;
      add_product(sums, a[step], exists(line_of(quad), l) ? lines.along(line_of(quad), l) : 0);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 2 * halves; ++i) {
      const int line = line_of(2 * in_quad + i % 2);
      const int l = 8 * (i / 2) + quad;
      if (exists(line, l)) lines.along(line, l) = sums[i / 2][i % 2];
    }
  }
}

/// Along x and y, by the whole block. A `Width` of 0 means on tensor cores.
template <bool IsTransposed, int Count, int Width, typename Real, int Lx, typename X, typename Y>
__device__ void multiply_shared(const Matrix<Real, Lx>& dx, X along_x, const Matrix<Real, Lx>& dy,
                                Y along_y) {
  if constexpr (Width == 0) {
    multiply_on_tensor_cores<IsTransposed, Count>(dx, along_x);
    multiply_on_tensor_cores<IsTransposed, Count>(dy, along_y);
  } else {
    // Where some threads are left over, the two directions go to different warps.
    constexpr int threads = (Count + 31) / 32 * 32;
    const auto thread = static_cast<int>(threadIdx.x % threads);
    multiply_plainly<IsTransposed, Count, Width>(dx, along_x, thread);
    multiply_plainly<IsTransposed, Count, Width>(dy, along_y, threads - 1 - thread);
  }
}

/// A thread's factors for `Ahead` layers, on their way into registers.
template <typename Real, int Ahead, int Threads, bool IsAsynchronous>
class FactorQueue {
 public:
  explicit __device__ FactorQueue(Real* /*shared*/) {}

  __device__ void request(int layer, const Fields<Real>& fields, long long point) {
    metrics_[layer % Ahead] = Metric<Real>::at(fields, point);
  }

  /// In place of a request, past the last layer.
  __device__ void pass() {}

  [[nodiscard]] __device__ Metric<Real> take(int layer) const { return metrics_[layer % Ahead]; }

 private:
  Metric<Real> metrics_[Ahead]{};
};

/// The same through shared memory, which takes no registers. Each thread reads only what it has
/// copied itself, so there is no barrier.
template <typename Real, int Ahead, int Threads>
class FactorQueue<Real, Ahead, Threads, true> {
 public:
  explicit __device__ FactorQueue(Real* shared) : own_(shared + threadIdx.x) {}

  __device__ void request(int layer, const Fields<Real>& fields, long long point) {
#pragma unroll
    for (int factor = 0; factor < 7; ++factor)
      start_copy(slot(layer, factor), fields.factors[factor] + point);
    pass();
  }

  __device__ void pass() { asm volatile("cp.async.commit_group;" ::: "memory"); }

  [[nodiscard]] __device__ Metric<Real> take(int layer) const {
    asm volatile("cp.async.wait_group %0;" ::"n"(Ahead - 1) : "memory");
    return Metric<Real>::from([&](int factor) { return *slot(layer, factor); });
  }

 private:
  [[nodiscard]] __device__ Real* slot(int layer, int factor) const {
    return own_ + (layer % Ahead * 7 + factor) * Threads;
  }

  static __device__ void start_copy([[maybe_unused]] Real* to, [[maybe_unused]] const Real* from) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from),
                 "n"(sizeof(Real))
                 : "memory");
#endif
  }

  Real* own_;
};

/// Has the copy engine bring these into L2, but for the ends that are not aligned to 16 bytes.
template <typename Real>
__device__ void prefetch([[maybe_unused]] const Real* values, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  const auto begin = (reinterpret_cast<unsigned long long>(values) + 15) / 16 * 16;
  const auto end = reinterpret_cast<unsigned long long>(values + count) / 16 * 16;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin),
               "r"(static_cast<unsigned>(end - begin)));
#endif
}

template <typename Real, int Lx, int Elements, int Width, int Ahead, bool IsAsynchronous,
          bool Prefetches, int XRow, int XLayer, int YRow, int YLayer, int MinBlocks>
__global__ void __launch_bounds__((Lx * Lx * Elements + 31) / 32 * 32, MinBlocks)
    helmholtz_pencil(const Fields<Real> fields, long long elements) {
  constexpr int plane = Lx * Lx;
  constexpr int volume = plane * Lx;
  constexpr int lines = plane * Elements;
  __shared__ Matrix<Real, Lx> dx;
  __shared__ Matrix<Real, Lx> dy;
  __shared__ Matrix<Real, Lx> dz;
  extern __shared__ double cubes[];
  const Lines<Real, Lx, true, XRow, XLayer> r{reinterpret_cast<Real*>(cubes)};
  const Lines<Real, Lx, false, YRow, YLayer> s{r.values + XLayer * Lx * Elements};
  FactorQueue<Real, Ahead, lines, IsAsynchronous> factors{s.values + YLayer * Lx * Elements};

  const auto thread = static_cast<int>(threadIdx.x);
  const bool has_line = lines % 32 == 0 || thread < lines;
  const int i = thread % Lx;
  const int j = thread / Lx % Lx;
  const int bottom = thread / plane * Lx;
  // Threads past the mesh repeat its last element, and store nothing.
  const long long first_element = 1LL * blockIdx.x * Elements;
  const long long element = first_element + thread / plane;
  const long long first = min(element, elements - 1) * volume + thread % plane;

  Real t[1][Lx]{};
  if (has_line) {
#pragma unroll
    for (int k = 0; k < Lx; ++k) t[0][k] = __ldg(fields.u + first + k * plane);
#pragma unroll
    for (int k = 0; k < Ahead; ++k) factors.request(k, fields, first + k * plane);
  }
  if (Prefetches && thread == 0) {
    const auto count = static_cast<int>(min(1LL * Elements, elements - first_element)) * volume;
#pragma unroll
    for (const Real* factor : fields.factors) prefetch(factor + first, count);
  }
  if (thread < plane) {
    dx.columns[j].rows[i] = __ldg(fields.dx + thread);
    dy.columns[j].rows[i] = __ldg(fields.dy + thread);
    dz.columns[j].rows[i] = __ldg(fields.dz + thread);
  }
  if (has_line) {
#pragma unroll
    for (int k = 0; k < Lx; ++k) r.point(i, j, bottom + k) = s.point(i, j, bottom + k) = t[0][k];
  }
  __syncthreads();
  multiply_shared<false, lines, Width>(dx, r, dy, s);
  multiply_held<false>(dz, t);
  __syncthreads();

  if (has_line) {
#pragma unroll
    for (int k = 0; k < Lx; ++k) {
      const Gradient<Real> flux =
          factors.take(k).times({r.point(i, j, bottom + k), s.point(i, j, bottom + k), t[0][k]});
      t[0][k] = flux.t;
      r.point(i, j, bottom + k) = flux.r;
      s.point(i, j, bottom + k) = flux.s;
      const int next = k + Ahead;
      next < Lx ? factors.request(next, fields, first + next * plane) : factors.pass();
    }
  }
  __syncthreads();
  multiply_held<true>(dz, t);
  multiply_shared<true, lines, Width>(dx, r, dy, s);
  __syncthreads();

  if (!has_line || element >= elements) return;
#pragma unroll
  for (int k = 0; k < Lx; ++k)
    fields.w[first + k * plane] = t[0][k] + r.point(i, j, bottom + k) + s.point(i, j, bottom + k);
}
