// A 2-D convolution for `launchfit tune`, which defines a macro for each parameter of
// convolution.yaml. The input has a border, so it is filter_size - 1 wider and taller than the
// output.

constexpr int border = filter_size - 1;
constexpr int patch_x = block_x * tile_x + border;
constexpr int patch_y = block_y * tile_y + border;
constexpr int rows_at_once = unrolled_rows;

__constant__ float weights[filter_size * filter_size];

/// Each thread makes tile_x by tile_y adjacent pixels, so that one load serves many of them.
extern "C" __global__ void __launch_bounds__(block_x* block_y)
    convolve(float* __restrict__ output, const float* __restrict__ input, int width, int height) {
  const int thread_x = static_cast<int>(threadIdx.x);
  const int thread_y = static_cast<int>(threadIdx.y);
  const int left = static_cast<int>(blockIdx.x) * block_x * tile_x;
  const int top = static_cast<int>(blockIdx.y) * block_y * tile_y;

  // What lies past the input feeds only pixels that are never stored.
  const auto from_input = [&](int x, int y) {
    return input[min(top + y, height + border - 1) * (width + border) +
                 min(left + x, width + border - 1)];
  };
#if staged
  __shared__ float patch[patch_y][patch_x + padding];
  for (int i = thread_y * block_x + thread_x; i < patch_x * patch_y; i += block_x * block_y)
    patch[i / patch_x][i % patch_x] = from_input(i % patch_x, i / patch_x);
  __syncthreads();
  const auto pixel = [&](int x, int y) { return patch[y][x]; };
#else
  const auto pixel = from_input;
#endif

  float sums[tile_y][tile_x] = {};
#pragma unroll rows_at_once
  for (int row = 0; row < filter_size; ++row) {
#pragma unroll
    for (int y = 0; y < tile_y; ++y) {
#pragma unroll
      for (int column = 0; column < filter_size; ++column) {
#pragma unroll
        for (int x = 0; x < tile_x; ++x) {
          sums[y][x] += weights[row * filter_size + column] *
                        pixel(thread_x * tile_x + x + column, thread_y * tile_y + y + row);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < tile_x * tile_y; ++i) {
    const int x = left + thread_x * tile_x + i % tile_x;
    const int y = top + thread_y * tile_y + i / tile_x;
    if (x < width && y < height) output[y * width + x] = sums[i / tile_x][i % tile_x];
  }
}
