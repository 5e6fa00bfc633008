// The program's own kernel, with launchers that Fortran can call.

#include <launchfit/launchfit.h>

__global__ void add_scaled(double* y, const double* x, double factor, int count) {
  const auto step = static_cast<int>(gridDim.x * blockDim.x);
  for (auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count; i += step)
    y[i] += factor * x[i];
}

extern "C" const void* add_scaled_kernel() { return reinterpret_cast<const void*>(add_scaled); }

extern "C" int launch_add_scaled(const launchfit_launch* launch, double* y, const double* x,
                                 double factor, int count) {
  add_scaled<<<launch->grid[0], launch->block[0]>>>(y, x, factor, count);
  return cudaGetLastError();
}
