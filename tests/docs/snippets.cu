// The manual's C++, compiled as it stands there. Each function gives a block what it takes as
// given.

#include <string>
#include <vector>

#include <launchfit/atlas.hpp>
#include <launchfit/dim3.hpp>
#include <launchfit/kernels.hpp>
#include <launchfit/launch.hpp>
#include <launchfit/model.hpp>
#include <launchfit/source_kernel.hpp>
#include <launchfit/tuner.hpp>

#include "blocks/README_1.inc"

using namespace launchfit;

template <typename... Anything>
void use(const Anything&... /*results*/) {}

__global__ void classify(int* event) { *event = 0; }
__global__ void twice(float* values, std::size_t count, int unroll);
__global__ void grow(int* event) { ++*event; }

void embedding(IGPUKernelSizeOptimizer& optimizer, int cells, int* event, cudaStream_t stream){
#include "blocks/guides/atlas_1.inc"
}

__global__ void blur(float* image) {
  *image = 0;
}

void in_two_dimensions(const KernelHandle& tiles, float* image, int width, int height,
                       std::size_t tile_bytes, cudaStream_t stream) {
#include "blocks/embedding_1.inc"
}

void launching(IKernelSizeOptimizer& optimizer, float* values, int count, cudaStream_t stream) {
#include "blocks/embedding_2.inc"
#include "blocks/embedding_3.inc"
  use(handle);
}

__global__ void shift(float* values);

void registering(float* values, int count, cudaStream_t stream) {
#include "blocks/guides/service_1.inc"
#include "blocks/guides/service_2.inc"
  use(shifting);
}

void learning(const KernelHandle& handle, float* values, int count, cudaStream_t stream) {
#include "blocks/learning_1.inc"
}

void tuning(const Service& service, float* values, std::size_t count,
            const std::vector<float>& expected) {
#include "blocks/guides/tune_cpp_1.inc"
  use(best);
}

void spaces(Space& space) {
#include "blocks/tuning_1.inc"
}

void compiling(const Service& service, const std::string& source_text, const Variant& variant,
               float* values, int count, cudaStream_t stream) {
#include "blocks/tuning_2.inc"
}

void kernel_files(const Service& service, const std::vector<float>& weights, float* output,
                  const float* input, int width, int height, cudaStream_t stream) {
#include "blocks/tune_1.inc"
}

void tuning_kernel_files(const Service& service, const SourceKernel& source, int width,
                         int height) {
#include "blocks/tune_2.inc"
  use(result);
}

void modelling(TuningProblem& problem, TuningOptions& options, int width, int height) {
#include "blocks/model_1.inc"
  use(untimed);
}

void families(const Service& service, int nx, int ny, int nz, const double* input, double* output,
              int lx, int elements, const HelmholtzFields& fields, int m, int n, int k,
              const int* triples, int count, const double* a, const double* b, double* c,
              cudaStream_t stream) {
#include "blocks/guides/kernels_1.inc"
}
