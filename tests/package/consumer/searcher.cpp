// Links all of the tuner, and tunes some host code if there is a GPU.

#include <cstdio>

#include <launchfit/tuner.hpp>

int main(int argc, char** argv) try {
  launchfit::TuningProblem problem;
  problem.space.add("choice", {1, 2});
  problem.launch = [](const launchfit::Variant& /*variant*/, CUstream_st* /*stream*/) {};
  launchfit::TuningOptions options;
  if (argc > 1) options.search.history = {launchfit::read_history(argv[1])};
  return launchfit::tune(problem, options).trials.size() == 2 ? 0 : 1;
} catch (const launchfit::DeviceError& error) {
  std::printf("nothing was tuned: %s\n", error.what());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
