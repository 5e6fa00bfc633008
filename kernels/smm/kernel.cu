// Compiled at run time: stacks of small products C += A * B, by four algorithms.
//
// A team of warps takes `grouping` consecutive products, at most 32. Each of its warps sums
// TileM x TileN fragments of C, which are 8 x 8, in the registers where tensor cores want them.

constexpr unsigned all_lanes = ~0U;

/// Offsets from 0.
struct Product {
  int a;
  int b;
  int c;
};

/// From Hopper on, a kernel is launched before the one ahead of it has ended. Data can therefore
/// change during its life, and must not be read through the read-only cache.
__device__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// A team's products, one in each lane.
class Group {
 public:
  __device__ Group(const int* stack, int count, int grouping, long long number)
      : size_(static_cast<int>(max(0LL, min(1LL * grouping, count - number * grouping)))) {
    const auto lane = static_cast<int>(threadIdx.x % 32);
    wait_for_earlier_kernels();
    if (lane >= size_) return;
    const int* const triple = stack + 3 * (number * grouping + lane);
    own_ = {triple[0] - 1, triple[1] - 1, triple[2] - 1};
  }

  [[nodiscard]] __device__ int size() const { return size_; }

  __device__ Product operator[](int i) const {
    return {__shfl_sync(all_lanes, own_.a, i), __shfl_sync(all_lanes, own_.b, i),
            __shfl_sync(all_lanes, own_.c, i)};
  }

 private:
  int size_;
  Product own_{};
};

/// One warp's part of the work on a product.
template <int M, int N, int K, int TileM, int TileN>
class Warp {
 public:
  static constexpr int warps_m = (M + 8 * TileM - 1) / (8 * TileM);
  static constexpr int team = warps_m * ((N + 8 * TileN - 1) / (8 * TileN));
  static constexpr int steps = (K + 3) / 4;

  /// A lane's operands for four values of k.
  struct Step {
    double a[TileM];
    double b[TileN];
  };

  explicit __device__ Warp(double* c) : c_(c) {}

  /// Zero past the edges.
  __device__ Step fetch(int step, const double* a, int a_pitch, const double* b,
                        int b_pitch) const {
    const int l = 4 * step + lane_ % 4;
    const bool is_inside = l < K;
    Step operands{};
#pragma unroll
    for (int i = 0; i < TileM; ++i) {
      if (is_inside && has_row(row(i))) operands.a[i] = a[l * a_pitch + row(i)];
    }
#pragma unroll
    for (int j = 0; j < TileN; ++j) {
      const int at = left_ + 8 * j + lane_ / 4;
      if (is_inside && has_column(at)) operands.b[j] = b[l * b_pitch + at];
    }
    return operands;
  }

  __device__ void multiply_on_tensor_cores([[maybe_unused]] const Step& step) {
#if __CUDA_ARCH__ >= 800
    // From Hopper on, only pairs of fragments run at the full rate.
    constexpr int paired = __CUDA_ARCH__ >= 900 ? TileM / 2 * 2 : 0;
#pragma unroll
    for (int j = 0; j < TileN; ++j) {
#pragma unroll
      for (int i = 0; i < paired; i += 2) {
        asm volatile(
            "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
            "{%0,%1,%2,%3};"
            : "+d"(sums_[i][j][0]), "+d"(sums_[i][j][1]), "+d"(sums_[i + 1][j][0]),
              "+d"(sums_[i + 1][j][1])
            : "d"(step.a[i]), "d"(step.a[i + 1]), "d"(step.b[j]));
      }
#pragma unroll
      for (int i = paired; i < TileM; ++i) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                     : "+d"(sums_[i][j][0]), "+d"(sums_[i][j][1])
                     : "d"(step.a[i]), "d"(step.b[j]));
      }
    }
#endif
  }

  __device__ void multiply_plainly(const double* a, const double* b) {
#pragma unroll 8
    for (int l = 0; l < K; ++l) {
      for_each_sum([&](double& sum, int i, int j) {
        sum += a[l * M + min(i, M - 1)] * b[l * N + min(j, N - 1)];
      });
    }
  }

  /// Sums stay in registers for as long as products go to the same C.
  __device__ void aim_at(int offset) {
    if (offset != offset_) flush();
    offset_ = offset;
  }

  __device__ void flush() {
    if (offset_ < 0) return;
    for_each_sum([&](double& sum, int i, int j) {
      if (has_row(i) && has_column(j)) atomicAdd(c_ + offset_ + j * M + i, sum);
      sum = 0;
    });
  }

 private:
  static __device__ bool has_row(int i) { return M % (8 * TileM) == 0 || i < M; }
  static __device__ bool has_column(int j) { return N % (8 * TileN) == 0 || j < N; }
  [[nodiscard]] __device__ int row(int i) const { return top_ + 8 * i + lane_ / 4; }

  template <typename Visit>
  __device__ void for_each_sum(Visit visit) {
#pragma unroll
    for (int j = 0; j < 2 * TileN; ++j) {
#pragma unroll
      for (int i = 0; i < TileM; ++i)
        visit(sums_[i][j / 2][j % 2], row(i), left_ + j / 2 * 8 + lane_ % 4 * 2 + j % 2);
    }
  }

  double* c_;
  int lane_ = static_cast<int>(threadIdx.x % 32);
  int top_ = static_cast<int>(threadIdx.x / 32 % team % warps_m) * 8 * TileM;
  int left_ = static_cast<int>(threadIdx.x / 32 % team / warps_m) * 8 * TileN;
  int offset_ = -1;
  double sums_[TileM][TileN][2]{};
};

__device__ long long team_number(int team_warps) {
  return (1LL * blockIdx.x * blockDim.x + threadIdx.x) / (32LL * team_warps);
}

/// Fused multiply-adds on operands from L1, for GPUs with no FP64 tensor cores.
template <int M, int N, int K, int TileM, int TileN, int Threads, int MinBlocks>
__global__ void __launch_bounds__(Threads, MinBlocks)
    smm_plain(const int* stack, int count, int grouping, const double* a, const double* b,
              double* c) {
  Warp<M, N, K, TileM, TileN> warp{c};
  const Group group{stack, count, grouping, team_number(warp.team)};
  for (int i = 0; i < group.size(); ++i) {
    const Product product = group[i];
    warp.aim_at(product.c);
    warp.multiply_plainly(a + product.a, b + product.b);
  }
  warp.flush();
}

/// Adds `Steps` steps of each product, from `first_step` on, with `Batch` products' loads in
/// flight.
template <int Batch, int Steps, int M, int N, int K, int TileM, int TileN>
__device__ void multiply_directly(Warp<M, N, K, TileM, TileN>& warp, const Group& group,
                                  const double* a, const double* b, int first_step,
                                  bool backwards) {
  for (int first = 0; first < group.size(); first += Batch) {
    Product products[Batch];
    typename Warp<M, N, K, TileM, TileN>::Step steps[Batch][Steps];
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const int turn = min(first + i, group.size() - 1);
      products[i] = group[backwards ? group.size() - 1 - turn : turn];
      if (Batch == 1) warp.aim_at(products[i].c);
#pragma unroll
      for (int step = 0; step < Steps; ++step)
        steps[i][step] = warp.fetch(first_step + step, a + products[i].a, M, b + products[i].b, N);
    }
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      if (first + i >= group.size()) break;
      if (Batch > 1) warp.aim_at(products[i].c);
#pragma unroll
      for (int step = 0; step < Steps; ++step) warp.multiply_on_tensor_cores(steps[i][step]);
    }
  }
}

/// Tensor cores, fed straight from global memory.
template <int M, int N, int K, int TileM, int TileN, int Threads, int MinBlocks, int Batch>
__global__ void __launch_bounds__(Threads, MinBlocks)
    smm_direct(const int* stack, int count, int grouping, const double* a, const double* b,
               double* c) {
  using Part = Warp<M, N, K, TileM, TileN>;
  Part warp{c};
  const Group group{stack, count, grouping, team_number(Part::team)};
  multiply_directly<Batch, Part::steps>(warp, group, a, b, 0, false);
  warp.flush();
}

/// The same, but a team goes through its products once for each slice of `Depth` values of k. All
/// teams then read only one slice of the operands at a time, which L2 can keep for the next reader.
template <int M, int N, int K, int TileM, int TileN, int Threads, int MinBlocks, int Batch,
          int Depth>
__global__ void __launch_bounds__(Threads, MinBlocks)
    smm_sliced(const int* stack, int count, int grouping, const double* a, const double* b,
               double* c) {
  using Part = Warp<M, N, K, TileM, TileN>;
  Part warp{c};
  const Group group{stack, count, grouping, team_number(Part::team)};
#pragma unroll 1
  for (int slice = 0; slice * Depth < K; ++slice) {
    // Every other pass goes backwards, so that it starts on the C that the last one ended on.
    multiply_directly<Batch, Depth / 4>(warp, group, a, b, slice * Depth / 4, slice % 2 == 1);
  }
  warp.flush();
}

/// A matrix of `Rows` x K in shared memory. Where its address is an odd number of doubles, it lies
/// one double further on, so that it can still be copied 16 bytes at a time.
template <int Rows, int K>
class alignas(16) Staged {
 public:
  /// Four columns at a multiple of 8 would share their banks.
  static constexpr int pitch = Rows % 8 == 0 ? Rows + 4 : Rows;

  template <int Threads>
  __device__ void start_copy(const double* from) {
    shift_of(from) == 0 ? copy_runs<Threads, 0>(from) : copy_runs<Threads, 1>(from);
  }

  [[nodiscard]] __device__ const double* copy_of(const double* from) const {
    return values_ + shift_of(from);
  }

 private:
  static __device__ int shift_of(const double* from) {
    return static_cast<int>(reinterpret_cast<unsigned long long>(from) / 8 % 2);
  }

  template <int Doubles>
  __device__ void copy([[maybe_unused]] int to, [[maybe_unused]] const double* from) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(values_ + to));
    if constexpr (Doubles == 2) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from)
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from) : "memory");
    }
#endif
  }

  /// A run is a column, or the whole matrix if nothing lies between its columns.
  template <int Threads, int Shift>
  __device__ void copy_runs(const double* from) {
    constexpr int runs = pitch == Rows ? 1 : K;
    constexpr int length = Rows * K / runs;
    constexpr int pairs = (length - Shift) / 2;
    const auto thread = static_cast<int>(threadIdx.x % Threads);
    if constexpr (pairs > 0) {
#pragma unroll 8
      for (int start = 0; start < runs * pairs; start += Threads) {
        const int i = start + thread;
        const int run = runs == 1 ? 0 : i / pairs;
        const int at = Shift + 2 * (i - run * pairs);
        if (i < runs * pairs) copy<2>(Shift + run * pitch + at, from + run * length + at);
      }
    }
    for (int run = thread; run < runs; run += Threads) {
      if (Shift == 1) copy<1>(Shift + run * pitch, from + run * length);
      if (Shift + 2 * pairs < length)
        copy<1>(Shift + run * pitch + length - 1, from + run * length + length - 1);
    }
  }

  double values_[pitch * K + 1];
};

/// Tensor cores, fed from a ring of `Stages` products that asynchronous copies fill. A block is one
/// team.
template <int M, int N, int K, int TileM, int TileN, int Threads, int MinBlocks, int Stages>
__global__ void __launch_bounds__(Threads, MinBlocks)
    smm_staged(const int* stack, int count, int grouping, const double* a, const double* b,
               double* c) {
  using Part = Warp<M, N, K, TileM, TileN>;
  struct Stage {
    Staged<M, K> a;
    Staged<N, K> b;
  };
  extern __shared__ double2 ring[];
  auto* const stages = reinterpret_cast<Stage*>(ring);
  Part warp{c};
  const Group group{stack, count, grouping, blockIdx.x};

  // Each turn starts one product's copies, and multiplies the product of `Stages - 1` turns ago.
#pragma unroll 1
  for (int next = 0, ready = 1 - Stages; ready < group.size(); ++next, ++ready) {
    asm volatile("cp.async.wait_group %0;" ::"n"(Stages - 2) : "memory");
    __syncthreads();
    if (next < group.size()) {
      const Product product = group[next];
      stages[next % Stages].a.template start_copy<Threads>(a + product.a);
      stages[next % Stages].b.template start_copy<Threads>(b + product.b);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
    if (ready < 0) continue;
    const Product product = group[ready];
    const Stage& stage = stages[ready % Stages];
    warp.aim_at(product.c);
#pragma unroll
    for (int step = 0; step < Part::steps; ++step) {
      warp.multiply_on_tensor_cores(warp.fetch(step, stage.a.copy_of(a + product.a), stage.a.pitch,
                                               stage.b.copy_of(b + product.b), stage.b.pitch));
    }
  }
  warp.flush();
}
