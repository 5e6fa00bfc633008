// A five-point stencil that reads its field through a texture, which also repeats the field's edge.

/// Each thread makes `Rows` points of one column.
template <int Rows>
__global__ void diffuse(float* next, cudaTextureObject_t field, int width, int height) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int top = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y) * Rows;
  const auto at = [&](int column, int row) {
    return tex2D<float>(field, static_cast<float>(column) + 0.5F, static_cast<float>(row) + 0.5F);
  };
  float above = at(x, top - 1);
  float centre = at(x, top);
#pragma unroll
  for (int y = top; y < top + Rows; ++y) {
    const float below = at(x, y + 1);
    if (x < width && y < height)
      next[y * width + x] = 0.2F * (centre + above + below + at(x - 1, y) + at(x + 1, y));
    above = centre;
    centre = below;
  }
}

/// The reference reads plain memory.
__global__ void diffuse_plainly(float* next, const float* field, int width, int height) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const auto at = [&](int column, int row) {
    return field[min(max(row, 0), height - 1) * width + min(max(column, 0), width - 1)];
  };
  if (x < width && y < height)
    next[y * width + x] =
        0.2F * (at(x, y) + at(x, y - 1) + at(x, y + 1) + at(x - 1, y) + at(x + 1, y));
}
