#include "kernels/reduction/kernels.hpp"

namespace launchfit::reduction {
namespace {

constexpr unsigned warp = 32;
constexpr unsigned whole_warp = 0xffffffff;

template <typename Real>
struct PlainSum {
  using Term = Real;
  Real sum;

  __device__ void add(Term term) { sum += term; }
  __device__ void add(const PlainSum& other) { sum += other.sum; }
  [[nodiscard]] __device__ PlainSum from_lane_above(unsigned lanes) const {
    return {__shfl_down_sync(whole_warp, sum, lanes)};
  }
  [[nodiscard]] __device__ double value() const { return sum; }
};

/// Knuth's two-sum: `lost` gathers exactly what each addition rounds away.
struct CompensatedSum {
  using Term = double;
  double sum;
  double lost;

  __device__ void add(Term term) {
    const double before = sum;
    sum += term;
    const double taken = sum - before;
    lost += (before - (sum - taken)) + (term - taken);
  }
  __device__ void add(const CompensatedSum& other) {
    add(other.sum);
    lost += other.lost;
  }
  [[nodiscard]] __device__ CompensatedSum from_lane_above(unsigned lanes) const {
    return {__shfl_down_sync(whole_warp, sum, lanes), __shfl_down_sync(whole_warp, lost, lanes)};
  }
  [[nodiscard]] __device__ double value() const { return sum + lost; }
};

template <typename T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  T items[Width];
};

__device__ std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ std::int64_t thread_count() { return std::int64_t{gridDim.x} * blockDim.x; }

template <typename Sum>
__device__ Sum over_warp(Sum sum) {
  for (unsigned lanes = warp / 2; lanes > 0; lanes /= 2) sum.add(sum.from_lane_above(lanes));
  return sum;
}

template <typename Sum>
__device__ void hand_over(Sum sum, const Stage& stage) {
  __shared__ Sum of_warps[warp];
  sum = over_warp(sum);
  if (threadIdx.x % warp == 0) of_warps[threadIdx.x / warp] = sum;
  __syncthreads();
  if (threadIdx.x >= warp) return;
  sum = over_warp(threadIdx.x < blockDim.x / warp ? of_warps[threadIdx.x] : Sum{});
  if (threadIdx.x != 0) return;
  if (stage.total == nullptr) {
    static_cast<Sum*>(stage.output)[blockIdx.x] = sum;
  } else if (gridDim.x == 1) {
    *stage.total = sum.value();
  } else {
    atomicAdd(stage.total, sum.value());
  }
}

/// The product of two floats is exact in a double.
template <typename Term>
__global__ void multiply(Stage stage) {
  const std::int64_t i = thread_index();
  if (i >= stage.count) return;
  static_cast<Term*>(stage.output)[i] =
      Term{static_cast<const float*>(stage.input)[i]} * stage.weights[i];
}

template <typename Sum, bool Fused, int Width>
__device__ void add_pack(Sum& sum, const Stage& stage, std::int64_t pack) {
  using Term = typename Sum::Term;
  if constexpr (Fused) {
    const auto values = static_cast<const Pack<float, Width>*>(stage.input)[pack];
    const auto weights = reinterpret_cast<const Pack<float, Width>*>(stage.weights)[pack];
    for (int i = 0; i < Width; ++i) sum.add(Term{values.items[i]} * weights.items[i]);
  } else {
    const auto products = static_cast<const Pack<Term, Width>*>(stage.input)[pack];
    for (const Term product : products.items) sum.add(product);
  }
}

template <typename Sum, bool Fused, int Width>
__global__ void sum_terms(Stage stage) {
  Sum sum{};
  const std::int64_t packs = stage.count / Width;
  for (std::int64_t pack = thread_index(); pack < packs; pack += thread_count()) {
    add_pack<Sum, Fused, Width>(sum, stage, pack);
  }
  const std::int64_t left_over = packs * Width + thread_index();
  if (left_over < stage.count) add_pack<Sum, Fused, 1>(sum, stage, left_over);
  hand_over(sum, stage);
}

template <typename Sum>
__global__ void sum_partials(Stage stage) {
  Sum sum{};
  for (std::int64_t i = thread_index(); i < stage.count; i += thread_count()) {
    sum.add(static_cast<const Sum*>(stage.input)[i]);
  }
  hand_over(sum, stage);
}

template <typename Use>
auto with_sum(Accumulator accumulator, const Use& use) {
  if (accumulator == Accumulator::Compensated) return use(CompensatedSum{});
  return accumulator == Accumulator::Double ? use(PlainSum<double>{}) : use(PlainSum<float>{});
}

const void* erased(void (*kernel)(Stage)) { return reinterpret_cast<const void*>(kernel); }

template <typename Sum, bool Fused>
const void* of_width(int width) {
  if (width == 4) return erased(sum_terms<Sum, Fused, 4>);
  return width == 2 ? erased(sum_terms<Sum, Fused, 2>) : erased(sum_terms<Sum, Fused, 1>);
}

}  // namespace

std::size_t product_bytes(Accumulator accumulator) {
  return with_sum(accumulator, [](auto sum) { return sizeof(typename decltype(sum)::Term); });
}

std::size_t partial_bytes(Accumulator accumulator) {
  return with_sum(accumulator, [](auto sum) { return sizeof sum; });
}

const void* product_kernel(Accumulator accumulator) {
  return with_sum(accumulator,
                  [](auto sum) { return erased(multiply<typename decltype(sum)::Term>); });
}

const void* partial_kernel(Accumulator accumulator, bool fused, int width) {
  return with_sum(accumulator, [=](auto sum) {
    return fused ? of_width<decltype(sum), true>(width) : of_width<decltype(sum), false>(width);
  });
}

const void* pass_kernel(Accumulator accumulator) {
  return with_sum(accumulator, [](auto sum) { return erased(sum_partials<decltype(sum)>); });
}

}  // namespace launchfit::reduction
