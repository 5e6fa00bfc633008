/* Launches a kernel at the service's sizes, and then at sizes that are tuned with a callback. */

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "scale.h"

enum { count = 1 << 22 };

static void check(launchfit_status status) {
  if (status == LAUNCHFIT_OK) return;
  fprintf(stderr, "%s\n", launchfit_last_error());
  exit(1);
}

static int launch_variant(const launchfit_variant* variant, cudaStream_t stream, void* values) {
  int64_t grid = 0;
  int64_t block = 0;
  check(launchfit_variant_parameter(variant, "grid", &grid));
  check(launchfit_variant_parameter(variant, "block", &block));
  return launch_scale((int)grid, (int)block, values, count, stream);
}

static void tune_and_launch(launchfit_service* service, float* values) {
  const int64_t grids[] = {256, 1024, 4096};
  const int64_t blocks[] = {32, 128, 512};
  launchfit_problem* problem = NULL;
  check(launchfit_problem_create("TunedScale", 0, NULL, count, 1, 1, launch_variant, values,
                                 &problem));
  check(launchfit_problem_add_parameter(problem, "grid", grids, 3));
  check(launchfit_problem_add_parameter(problem, "block", blocks, 3));
  check(launchfit_problem_add_in_place(problem, values, count * sizeof(float)));
  check(launchfit_problem_check(problem, LAUNCHFIT_FLOAT, values, NULL, count, 0, 0));

  const launchfit_variant* best = NULL;
  char* text = NULL;
  check(launchfit_serve_or_tune(service, problem, NULL, launchfit_this_runtime(), &best));
  check(launchfit_variant_text(best, &text));
  printf("tuned: %s\n", text);
  launch_variant(best, NULL, values);
  launchfit_free(text);
  launchfit_problem_destroy(problem);
}

int main(void) {
  static float on_host[count];
  launchfit_service* service = NULL;
  const launchfit_kernel* kernel = NULL;
  launchfit_launch launch;
  check(launchfit_service_create("OutputFile: sizes.json", NULL, &service));
  check(launchfit_add_kernel(service, "Scale", 0, scale_kernel(), launchfit_this_runtime(), NULL,
                             &kernel));
  check(launchfit_lookup(kernel, count, 1, 1, 0, &launch));
  printf("served: %d blocks of %d\n", launch.grid[0], launch.block[0]);

  void* values = NULL;
  for (int i = 0; i < count; ++i) on_host[i] = 1;
  cudaMalloc(&values, sizeof on_host);
  cudaMemcpy(values, on_host, sizeof on_host, cudaMemcpyHostToDevice);
  launch_scale(launch.grid[0], launch.block[0], values, count, NULL);
  tune_and_launch(service, values);
  cudaMemcpy(on_host, values, sizeof on_host, cudaMemcpyDeviceToHost);
  printf("the last value is %g\n", on_host[count - 1]);

  check(launchfit_finalize(service));
  launchfit_service_destroy(service);
  cudaFree(values);
  return on_host[count - 1] == 4 ? 0 : 1;
}
