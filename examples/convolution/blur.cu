// Blurs an image with the variant that `launchfit tune convolution.yaml` left in sizes.json.

#include <cstdio>
#include <exception>
#include <vector>

#include <launchfit/service.hpp>
#include <launchfit/source_kernel.hpp>

int main(int argc, char** argv) try {
  constexpr int width = 3840;
  constexpr int height = 2160;
  constexpr std::size_t filter_size = 15;
  const launchfit::Service service{launchfit::load_options()};
  const launchfit::SourceKernel source{argc > 1 ? argv[1] : "convolution.yaml"};
  const launchfit::CompiledVariant convolve = source.variant_for(service, {width, height});

  const std::vector<float> image((width + filter_size - 1) * (height + filter_size - 1), 0.5F);
  const std::vector<float> weights(filter_size * filter_size, 1.0F / (filter_size * filter_size));
  float* input = nullptr;
  float* output = nullptr;
  cudaMalloc(&input, image.size() * sizeof(float));
  cudaMalloc(&output, sizeof(float) * width * height);
  cudaMemcpy(input, image.data(), image.size() * sizeof(float), cudaMemcpyDefault);

  convolve.set_constant(nullptr, "weights", weights.data(), weights.size() * sizeof(float));
  convolve.launch(nullptr, output, input, width, height);

  float last = 0;
  if (cudaMemcpy(&last, &output[width * height - 1], sizeof(last), cudaMemcpyDefault) !=
      cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
    return 1;
  }
  std::printf("%s (%s): the last pixel is %.3f\n", convolve.variant().parameters.text().c_str(),
              to_string(convolve.variant().launch.origin), last);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
