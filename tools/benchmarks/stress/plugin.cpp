// What with_pytorch.py calls, to have a learning service in its process.

#include <cstdio>
#include <memory>

#include "tools/benchmarks/stress/client.hpp"

namespace {
std::unique_ptr<launchfit::Service> service;
}

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

void stress_make_service() {
  service = std::make_unique<launchfit::Service>(launchfit::stress::quiet_options(true));
}

void stress_destroy_service() { service.reset(); }

/// Launches a new kernel 400 times. Gives how many were trials, or -1 for a wrong result.
int stress_learn(int index) try {
  launchfit::stress::Client client;
  const launchfit::KernelHandle kernel =
      service->add_kernel("Add", index, launchfit::stress::add_one());
  int trials = 0;
  for (int i = 0; i < 100; ++i) trials += client.learn(kernel);
  client.verify();
  return trials;
} catch (const launchfit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return -1;
}
}
// NOLINTEND(misc-use-internal-linkage)
