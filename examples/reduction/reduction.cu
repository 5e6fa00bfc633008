// A sum in two kernels. The first leaves one partial sum for each block, and the second adds those.

/// Only the block's first thread gets the sum.
__device__ float block_sum(float value) {
  __shared__ float of_warps[32];
  const auto warp_sum = [](float share) {
    for (int reach = 16; reach > 0; reach /= 2) share += __shfl_down_sync(~0U, share, reach);
    return share;
  };
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0);
}

template <int Unrolled>
__global__ void partial_sums(float* partial, const float* values, int count) {
  const int stride = static_cast<int>(gridDim.x * blockDim.x);
  float sum = 0;
#pragma unroll Unrolled
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count; i += stride)
    sum += values[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}

__global__ void final_sum(float* total, const float* partial, int blocks) {
  float sum = 0;
  for (int i = static_cast<int>(threadIdx.x); i < blocks; i += static_cast<int>(blockDim.x))
    sum += partial[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *total = sum;
}

/// The reference: one block, in double precision.
__global__ void plain_sum(float* total, const float* values, int count) {
  __shared__ double of_threads[1024];
  double sum = 0;
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
    sum += values[i];
  of_threads[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned thread = 1; thread < blockDim.x; ++thread) sum += of_threads[thread];
  *total = static_cast<float>(sum);
}
