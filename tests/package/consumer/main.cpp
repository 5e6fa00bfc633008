// Reads the profile that it is given, and launches a kernel if there is a GPU.

#include <cstdio>

#include <launchfit/atlas.hpp>

void register_tool(IGPUKernelSizeOptimizer& optimizer);
bool run_tool(const IGPUKernelSizeOptimizer& optimizer);

int main(int argc, char** argv) try {
  launchfit::Options options = launchfit::load_options();
  options.kernel_size_input.assign(argv + 1, argv + argc);
  options.strict = true;
  GPUKernelSizeOptimizerSvc service{options};
  service.initialize();
  register_tool(service);
  static_cast<void>(service.find_kernel("Tool"));
  try {
    service.initialize_CUDA();
  } catch (const launchfit::DeviceError& error) {
    std::printf("nothing was launched: %s\n", error.what());
    return 0;
  }
  return run_tool(service) && service.finalize() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
