/* Usage: launchfit_c_tests CASE. Cases that start with Gpu need one, and the others the stand-in
 * driver. */

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <launchfit/launchfit.h>

#define CHECK(condition) check_at(__LINE__, condition)
#define SUCCEEDS(call) CHECK((call) == LAUNCHFIT_OK)
#define FAILS(call, status, words) \
  CHECK((call) == LAUNCHFIT_ERROR_##status && strstr(launchfit_last_error(), words) != NULL)

enum { count = 1000, skipped = 77 };

static void check_at(int line, int holds) {
  if (holds) return;
  fprintf(stderr, "line %d does not hold; the last error is \"%s\"\n", line,
          launchfit_last_error());
  exit(1);
}

/* The stand-in driver takes its address for a kernel's. */
static struct {
  bool is_known;
  int shared_allowance;
  bool is_loaded;
} stand_in_kernel = {true, 48 * 1024, false};

static int get_own_pointer(void** kernel, const void* pointer) {
  *kernel = (void*)pointer;
  return 0;
}

static int no_error(void) { return 0; }

static launchfit_service* new_service(const char* options, const char* profile) {
  launchfit_service* service = NULL;
  SUCCEEDS(launchfit_service_create(options, profile, &service));
  return service;
}

static void copy_launch(const launchfit_launch* launch, void* copy) {
  *(launchfit_launch*)copy = *launch;
}

static void serves_sizes(void) {
  const char* const profile =
      "[{\"device\": \"Fake 0\", \"name\": \"Given\", \"kernels\": [[{\"usage_start\": 0, "
      "\"usage_end\": 100, \"grid_x\": 7, \"grid_y\": 1, \"grid_z\": 1, \"block_x\": 64, "
      "\"block_y\": 1, \"block_z\": 1}]]}]";
  launchfit_service* service = new_service("{OutputSizes: false, Strict: true}", profile);
  const launchfit_runtime runtime = {get_own_pointer, no_error, no_error};
  const launchfit_limits limits = {
      .shared_bytes_per_thread = 4, .thread_per_item = 1, .own_block = {512}};
  const launchfit_kernel* kernel = NULL;
  const launchfit_kernel* found = NULL;
  launchfit_launch launch;
  SUCCEEDS(launchfit_add_function(service, "Own", 2, (struct CUfunc_st*)&stand_in_kernel, &limits,
                                  &kernel));
  SUCCEEDS(launchfit_find_kernel(service, "Own", 2, &found));
  CHECK(found == kernel);
  SUCCEEDS(launchfit_lookup(kernel, count, 1, 1, 100, &launch));
  CHECK(launch.grid[0] == 2 && launch.block[0] == 512 && launch.block[2] == 1);
  CHECK(launch.shared_bytes == 2148 && launch.origin == LAUNCHFIT_ORIGIN_PROGRAM);
  SUCCEEDS(launchfit_run(kernel, NULL, 1025, 1, 1, 0, copy_launch, &launch));
  CHECK(launch.grid[0] == 3);
  FAILS(launchfit_best(kernel, count, 1, 1, 1 << 30, &launch), LAUNCH_LIMIT, "Own");
  CHECK(launch.grid[0] == 3);

  char* text = NULL;
  SUCCEEDS(launchfit_set_usage(service, 10));
  SUCCEEDS(launchfit_initialize_cuda(service));
  SUCCEEDS(launchfit_finalize(service));
  SUCCEEDS(launchfit_profile(service, &text));
  launchfit_service_destroy(service);
  service = new_service("Frozen: true", text);
  launchfit_free(text);
  SUCCEEDS(launchfit_add_kernel(service, "Given", 0, &stand_in_kernel, runtime, NULL, &kernel));
  SUCCEEDS(launchfit_lookup(kernel, LAUNCHFIT_ANY_SIZE, 1, 1, 0, &launch));
  CHECK(launch.grid[0] == 7 && launch.block[0] == 64 && launch.origin == LAUNCHFIT_ORIGIN_FILE);
  SUCCEEDS(launchfit_digest(service, &text));
  CHECK(strlen(text) >= 8);
  launchfit_free(text);
  launchfit_service_destroy(service);
}

/* Fills `count` bytes with ones. Only `fault` 0 is right. */
static int fill_ones(const launchfit_variant* variant, cudaStream_t stream, void* bytes) {
  int64_t fault = 0;
  int64_t passes = 0;
  SUCCEEDS(launchfit_variant_parameter(variant, "fault", &fault));
  SUCCEEDS(launchfit_variant_parameter(variant, "passes", &passes));
  for (; passes > 0; --passes) cudaMemsetAsync(bytes, 1, fault == 1 ? count / 2 : count, stream);
  return fault == 2;
}

static int is_right_or_quick(const int64_t* values, void* user) {
  (void)user;
  return (values[0] == 0) != (values[1] == 1);
}

static void reports_errors(void) {
  launchfit_service* service = NULL;
  CHECK(strcmp(launchfit_last_error(), "") == 0 &&
        strcmp(launchfit_version(), EXPECTED_VERSION) == 0);
  FAILS(launchfit_service_create("Lern: true", NULL, &service), INPUT, "Learn");
  CHECK(service == NULL);
  FAILS(launchfit_service_create(NULL, NULL, NULL), ARGUMENT, "\"service\" is NULL");
  service = new_service("{OutputFile: /dev/null/sizes.json, LogLevel: off}", NULL);

  const launchfit_kernel* kernel = NULL;
  const launchfit_limits unset = {.reserved = {0, 1}};
  struct CUfunc_st* const function = (struct CUfunc_st*)&stand_in_kernel;
  launchfit_launch launch;
  FAILS(launchfit_add_function(service, "Tool", 0, function, &unset, NULL), ARGUMENT, "reserved");
  FAILS(launchfit_add_function(service, NULL, 0, function, NULL, NULL), ARGUMENT, "name");
  FAILS(launchfit_find_kernel(service, "Tool", 0, &kernel), UNKNOWN_KERNEL, "Tool");
  FAILS(launchfit_lookup(kernel, 1, 1, 1, 0, &launch), ARGUMENT, "\"kernel\" is NULL");
  SUCCEEDS(launchfit_add_function(service, "Tool", 0, function, NULL, NULL));
  SUCCEEDS(launchfit_initialize_cuda(service));
  FAILS(launchfit_finalize(service), SAVE, "saved");

  launchfit_problem* problem = NULL;
  launchfit_source* source = NULL;
  const int64_t twice[] = {1, 1};
  SUCCEEDS(launchfit_problem_create("Fill", 0, NULL, 1, 1, 1, fill_ones, NULL, &problem));
  FAILS(launchfit_problem_add_parameter(problem, "fault", twice, 2), ARGUMENT, "twice");
  FAILS(launchfit_problem_require(problem, "early", is_right_or_quick, NULL), ARGUMENT, "early");
  FAILS(launchfit_problem_set_budget(problem, 0, -1), ARGUMENT, "seconds");
  FAILS(launchfit_source_open("missing.yaml", &source), INPUT, "missing.yaml");
  FAILS(launchfit_transpose(service, 2, 2, 1, 3, LAUNCHFIT_YXZ, NULL, NULL, NULL), ARGUMENT,
        "element_bytes");
  FAILS(launchfit_tune_smm(service, 1, 1, 65), ARGUMENT, "65");
  launchfit_problem_destroy(problem);
  launchfit_service_destroy(service);
  launchfit_service_destroy(NULL);
}

/* Both the host and the GPU can reach the arrays. */
static void launch_from_source(float* output, float* input, bool has_gpu) {
  launchfit_service* const service = new_service("OutputSizes: false", NULL);
  launchfit_source* source = NULL;
  launchfit_compiled* compiled = NULL;
  const launchfit_variant* variant = NULL;
  launchfit_launch launch;
  char* text = NULL;
  SUCCEEDS(launchfit_source_open(PROBLEM_FILE, &source));
  SUCCEEDS(launchfit_source_tune(source, service, count, 1, 1, NULL, NULL));
  SUCCEEDS(launchfit_source_compile(source, service, count, 1, 1, &compiled));
  launchfit_source_destroy(source);
  SUCCEEDS(launchfit_compiled_variant(compiled, 0, &variant));
  SUCCEEDS(launchfit_variant_text(variant, &text));
  SUCCEEDS(launchfit_variant_launch(variant, &launch));
  CHECK(strcmp(text, "mood=0,delay=10") == 0 && launch.grid[0] == 4 &&
        launch.origin == LAUNCHFIT_ORIGIN_TUNED);
  launchfit_free(text);

  int items = count;
  void* const arguments[] = {(void*)&output, (void*)&input, &items};
  const size_t bytes[] = {sizeof(void*), sizeof(void*), sizeof items};
  for (int i = 0; i < count; ++i) input[i] = (float)i;
  FAILS(launchfit_compiled_launch(compiled, 0, NULL, arguments, bytes, 2), ARGUMENT,
        "3 parameters");
  FAILS(launchfit_compiled_launch(compiled, 1, NULL, arguments, bytes, 3), ARGUMENT, "position");
  FAILS(launchfit_compiled_set_constant(compiled, NULL, "absent", input, 4), ARGUMENT, "absent");
  SUCCEEDS(launchfit_compiled_launch(compiled, 0, NULL, arguments, bytes, 3));
  if (has_gpu) cudaDeviceSynchronize();
  CHECK(output[count - 1] == 2 * (count - 1));
  launchfit_compiled_destroy(compiled);
  launchfit_service_destroy(service);
}

static void launches_from_source(void) {
  static float output[count];
  static float input[count];
  launch_from_source(output, input, false);
}

static void* shared_memory(size_t bytes) {
  void* memory = NULL;
  if (cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal) == cudaSuccess) return memory;
  const cudaError_t error = cudaGetLastError();
  exit(error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver ? skipped : 1);
}

static void gpu_launches_from_source(void) {
  float* const memory = shared_memory(sizeof(float) * 2 * count);
  launch_from_source(memory, memory + count, true);
  cudaFree(memory);
}

static void gpu_tunes_with_a_callback(void) {
  void* const bytes = shared_memory(count);
  launchfit_service* const service = new_service("OutputSizes: false", NULL);
  launchfit_problem* problem = NULL;
  const launchfit_variant* best = NULL;
  const int64_t faults[] = {0, 1, 2};
  const int64_t passes[] = {40, 10, 1};
  unsigned char ones[count];
  for (int i = 0; i < count; ++i) ones[i] = 1;
  SUCCEEDS(launchfit_problem_create("Fill", 0, "1", count, 1, 1, fill_ones, bytes, &problem));
  SUCCEEDS(launchfit_problem_add_parameter(problem, "fault", faults, 3));
  SUCCEEDS(launchfit_problem_add_parameter(problem, "passes", passes, 3));
  SUCCEEDS(launchfit_problem_require(problem, "right or quick", is_right_or_quick, NULL));
  SUCCEEDS(launchfit_problem_check(problem, LAUNCHFIT_UINT8, bytes, ones, count, 0, 0));
  SUCCEEDS(launchfit_problem_set_budget(problem, 10, 0));
  for (int call = 0; call < 2; ++call) {
    char* text = NULL;
    SUCCEEDS((call == 0 ? launchfit_tune : launchfit_serve_or_tune)(
        service, problem, NULL, launchfit_this_runtime(), &best));
    SUCCEEDS(launchfit_variant_text(best, &text));
    CHECK(strcmp(text, "fault=0,passes=10") == 0);
    launchfit_free(text);
  }
  launchfit_problem_destroy(problem);
  launchfit_service_destroy(service);
  cudaFree(bytes);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"ServesSizes", serves_sizes},
               {"ReportsErrors", reports_errors},
               {"LaunchesFromSource", launches_from_source},
               {"GpuLaunchesFromSource", gpu_launches_from_source},
               {"GpuTunesWithACallback", gpu_tunes_with_a_callback}};
  for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(argv[1], cases[i].name) != 0) continue;
    cases[i].run();
    return 0;
  }
  return 2;
}
