// Six unlike kernels. Each ORDER adds the same terms in another way, and each FAULT but NONE is a
// bug. An input of FLT_MAX is a sentinel for "no value". An output is masked where `masks` is not
// 0.

#include <cfloat>

enum Fault {
  NONE,
  SKIPS_A_TERM,
  LOSES_LAST_BLOCK,
  RACES,
  FLIPS_SIGNS,
  ROUNDS_COARSELY,
  KEEPS_STATE
};

constexpr Fault fault = static_cast<Fault>(FAULT);
constexpr int segment = 256;  // Inputs in one of these have the same scale.

__device__ inline float known(float value) { return value == FLT_MAX ? 0 : value; }

__device__ inline float rounded(float value) {
  return fault == ROUNDS_COARSELY ? __uint_as_float((__float_as_uint(value) + 0x1000U) & ~0x1fffU)
                                  : value;
}

/// `start` is what an earlier sum left behind.
template <typename Term>
__device__ float sum(int count, float start, const Term& term) {
  if (fault == SKIPS_A_TERM) --count;
  float parts[4] = {fault == KEEPS_STATE ? start : 0};
  double exact = parts[0];
  for (int j = 0; j < count; ++j) {
    const float value = term(ORDER == 1 ? count - 1 - j : j);
    float& part = parts[ORDER == 2 ? j % 4 : 0];
    part = rounded(part + value);
    exact += value;
  }
  return ORDER == 3 ? static_cast<float>(exact) : (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

/// Hands a value to the thread at the other end of the block, and back.
__device__ inline float through_shared(float value) {
  __shared__ volatile float slots[2][THREADS];
  const unsigned other = THREADS - 1 - threadIdx.x;
  slots[0][threadIdx.x] = slots[1][threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x < 32) __nanosleep(2000);
  slots[0][other] = value;
  if (fault != RACES) __syncthreads();
  slots[1][other] = slots[0][threadIdx.x];
  __syncthreads();
  return slots[1][threadIdx.x];
}

/// Each thread makes two results.
template <typename Result, typename Store>
__device__ void for_results(int block, const Result& result, const Store& store) {
  if (fault == LOSES_LAST_BLOCK && block == static_cast<int>(gridDim.x) - 1) return;
  float last = 0;
  for (int half = 0; half < 2; ++half) {
    const int i = (2 * block + half) * THREADS + static_cast<int>(threadIdx.x);
    last = through_shared(result(i, last));
    store(i, fault == FLIPS_SIGNS && i % 211 == 5 ? -last : last);
  }
}

template <typename Result>
__device__ void write_results(float* out, const float* x, const float* masks, const Result& result,
                              int block = static_cast<int>(blockIdx.x)) {
  for_results(block, result,
              [&](int i, float value) { out[i] = x[i] == FLT_MAX ? FLT_MAX : value + masks[i]; });
}

__device__ inline const float* segment_of(const float* x, int i) { return x + (i - i % segment); }

/// A matrix times a vector, and then a ReLU.
extern "C" __global__ void layer(float* out, const float* x, const float* masks) {
  write_results(out, x, masks, [&](int i, float last) {
    const auto weight = [i](int j) {
      return static_cast<float>((i * 37 + j * j * 11 + i * j) % 201 - 100) / 77;
    };
    return fmaxf(sum(segment, last, [&](int j) { return weight(j) * known(segment_of(x, i)[j]); }),
                 0);
  });
}

/// A second derivative, whose weights add up to 0.
extern "C" __global__ void stencil(float* out, const float* x, const float* masks) {
  write_results(out, x, masks, [&](int i, float last) {
    const float weights[7] = {2, -27, 270, -490, 270, -27, 2};
    return sum(7, last, [&](int j) {
      return weights[j] / 180 * known(segment_of(x, i)[(i + j) % segment]);
    });
  });
}

extern "C" __global__ void prefix_sums(float* out, const float* x, const float* masks) {
  write_results(out, x, masks, [&](int i, float last) {
    return sum(i % segment + 1, last, [&](int j) { return known(segment_of(x, i)[j]); });
  });
}

extern "C" __global__ void normalise(float* out, const float* x, const float* masks) {
  write_results(out, x, masks, [&](int i, float last) {
    const float* const row = segment_of(x, i);
    const float mean = sum(segment, 0, [&](int j) { return known(row[j]); }) / segment;
    const float spread =
        sum(segment, 0, [&](int j) { return fabsf(known(row[j]) - mean); }) / segment;
    return (known(x[i]) - mean) / spread + (fault == KEEPS_STATE ? last : 0);
  });
}

/// Weighted, with atomic additions in no fixed order.
extern "C" __global__ void histogram(float* out, const float* x, const float* masks) {
  for_results(
      static_cast<int>(blockIdx.x),
      [&](int i, float last) {
        return sum(2, last, [&](int j) { return known(x[i ^ j]) * static_cast<float>(j + 1); });
      },
      [&](int i, float value) {
        const int bin = i - i % segment + i % 5;
        atomicAdd(&out[bin], value + (i == bin ? masks[i] : 0));
      });
}

namespace queue {
static __device__ int next_block;  // NOLINT(misc-use-anonymous-namespace): a form under test.
}

/// Forces between pairs. Blocks take their work from a counter, which the host would reset.
extern "C" __global__ void forces(float* out, const float* x, const float* masks) {
  __shared__ int block;
  if (threadIdx.x == 0) block = atomicAdd(&queue::next_block, 1);
  __syncthreads();
  if (block >= static_cast<int>(gridDim.x)) return;
  write_results(
      out, x, masks,
      [&](int i, float last) {
        return sum(segment, last, [&](int j) {
          const auto distance = static_cast<float>(j - i % segment);
          return known(segment_of(x, i)[j]) * distance * rsqrtf(distance * distance + 0.5F);
        });
      },
      block);
}
