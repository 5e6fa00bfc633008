// CUDA 12 removed texture references. This keeps their declarations and fetches working, by making
// each a variable that holds a texture object.

template <typename T, int Dimensions = 1, int ReadMode = 0>
struct launchfit_texture {
  static_assert(ReadMode == 0, "only cudaReadModeElementType is supported");
  cudaTextureObject_t object;
};

template <typename T>
__device__ T tex1D(const launchfit_texture<T, 1>& reference, float x) {
  return tex1D<T>(reference.object, x);
}

template <typename T>
__device__ T tex2D(const launchfit_texture<T, 2>& reference, float x, float y) {
  return tex2D<T>(reference.object, x, y);
}

template <typename T>
__device__ T tex3D(const launchfit_texture<T, 3>& reference, float x, float y, float z) {
  return tex3D<T>(reference.object, x, y, z);
}

#define texture __constant__ launchfit_texture
