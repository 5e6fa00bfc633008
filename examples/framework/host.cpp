// A small framework: it loads a tool, sets everything up once, and then forks its workers. It has
// no CUDA code and links no CUDA library.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "optimizer_service.hpp"
#include "tool.hpp"

namespace {

constexpr int workers = 3;
constexpr int events = 12;

int run_worker(int worker, IGPUKernelSizeOptimizerSvc& service,
               decltype(&tool_execute) execute) try {
  service.initialize_CUDA();
  for (int event = worker; event < events; event += workers) {
    if (!execute(service, event)) return 1;
  }
  return service.finalize() ? 0 : 1;  // every worker merges into the same sizes.json
} catch (const launchfit::Error& error) {
  std::fprintf(stderr, "worker %d: %s\n", worker, error.what());
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  void* const plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (plugin == nullptr) {
    std::fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: example_framework PLUGIN");
    return 2;
  }
  const auto initialize =
      reinterpret_cast<decltype(&tool_initialize)>(dlsym(plugin, "tool_initialize"));
  const auto execute = reinterpret_cast<decltype(&tool_execute)>(dlsym(plugin, "tool_execute"));
  if (initialize == nullptr || execute == nullptr)
    throw launchfit::Error("that library is no tool");

  GPUKernelSizeOptimizerSvc service;
  service.initialize();
  initialize(service);

  for (int worker = 0; worker < workers; ++worker) {
    if (fork() == 0) _exit(run_worker(worker, service, execute));
  }
  int succeeded = 0;
  for (int status = 0; wait(&status) > 0;) succeeded += status == 0 ? 1 : 0;
  std::printf("%d of %d workers succeeded\n", succeeded, workers);
  return succeeded == workers ? 0 : 1;
} catch (const launchfit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
