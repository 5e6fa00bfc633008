/** @file
 * Launchfit's C interface, for C99 and later. Link liblaunchfit.so.
 *
 * Its binary interface is stable: functions and constants are only ever added, and no struct
 * changes its size. A call that fails returns its status, leaves its results as they were, and sets
 * the text of launchfit_last_error. Any thread may use a service, a kernel, a source or a compiled
 * variant at any time. A problem is for one thread at a time. Calls answer for the calling thread's
 * current GPU. */

#ifndef LAUNCHFIT_LAUNCHFIT_H
#define LAUNCHFIT_LAUNCHFIT_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUfunc_st;   /* What a CUfunction points at. */
struct CUstream_st; /* What a cudaStream_t and a CUstream point at. */

/** What a call returns. Each error up to FORK is the C++ exception of that name, in
 * <launchfit/errors.hpp>. */
typedef enum launchfit_status {
  LAUNCHFIT_OK = 0,
  LAUNCHFIT_ERROR_ARGUMENT = 1,
  LAUNCHFIT_ERROR_UNKNOWN_KERNEL = 2,
  LAUNCHFIT_ERROR_LAUNCH_LIMIT = 3,
  LAUNCHFIT_ERROR_INPUT = 4,
  LAUNCHFIT_ERROR_SAVE = 5,
  LAUNCHFIT_ERROR_TUNING = 6,
  LAUNCHFIT_ERROR_DEVICE = 7,
  LAUNCHFIT_ERROR_FORK = 8,
  LAUNCHFIT_ERROR_MEMORY = 9,
  LAUNCHFIT_ERROR_OTHER = 10
} launchfit_status;

/** The version of the library that is loaded, such as "0.2.0". */
const char* launchfit_version(void);

/** Why the calling thread's last failed call failed; "" if none has. Valid until another fails. */
const char* launchfit_last_error(void);

/** Frees a text that a call has returned through a pointer to a pointer. Every function that frees
 * or destroys takes NULL too. */
void launchfit_free(char* text);

/** The x of a problem size that is not known. Give 1 for y and z with it. */
#define LAUNCHFIT_ANY_SIZE INT64_MAX

/** Entry points of the caller's CUDA runtime. Only that copy of the runtime knows the caller's
 * kernels and launch errors. Always pass launchfit_this_runtime(). */
typedef struct launchfit_runtime {
  int (*get_kernel)(void** kernel, const void* pointer); /**< Its cudaGetKernel. */
  int (*peek_at_last_error)(void);                       /**< Its cudaPeekAtLastError. */
  int (*get_last_error)(void);                           /**< Its cudaGetLastError. */
} launchfit_runtime;

#ifdef __CUDACC__
static inline int launchfit_own_get_kernel(void** kernel, const void* pointer) {
  return cudaGetKernel((cudaKernel_t*)kernel, pointer);
}
static inline int launchfit_own_peek(void) { return cudaPeekAtLastError(); }
static inline int launchfit_own_last_error(void) { return cudaGetLastError(); }
#else
/* Weak references need neither CUDA's headers nor its library. */
static int launchfit_own_get_kernel(void** kernel, const void* pointer)
    __attribute__((weakref("cudaGetKernel")));
static int launchfit_own_peek(void) __attribute__((weakref("cudaPeekAtLastError")));
static int launchfit_own_last_error(void) __attribute__((weakref("cudaGetLastError")));
#endif

/** The CUDA runtime of the program or shared library that makes this call. */
static inline launchfit_runtime launchfit_this_runtime(void) {
  const launchfit_runtime runtime = {launchfit_own_get_kernel, launchfit_own_peek,
                                     launchfit_own_last_error};
  return runtime;
}

/* ---- The service ---- */

/** Serves launch sizes, and keeps what is learned and tuned. */
typedef struct launchfit_service launchfit_service;

/** `options` is YAML with the keys of an options file, and LAUNCHFIT_* variables apply on top.
 * `profile` is the text of one more input profile. Either may be NULL. Does not start CUDA. */
launchfit_status launchfit_service_create(const char* options, const char* profile,
                                          launchfit_service** service);

/** Saves nothing. Its kernels, and the work of its families, must not be in use any more. */
void launchfit_service_destroy(launchfit_service* service);

/** Opens the GPU and sizes the kernels registered so far, so that faults show now. */
launchfit_status launchfit_initialize_cuda(launchfit_service* service);

/** Ends the learning in progress, and saves the sizes. Fails with SAVE if it cannot. */
launchfit_status launchfit_finalize(launchfit_service* service);

/** One profile with all that the service has read and tuned, and what it had learned by the last
 * launchfit_finalize. Ranks that make a Frozen service from it launch alike. */
launchfit_status launchfit_profile(const launchfit_service* service, char** text);

/** A hash of what the GPU is served. Frozen ranks with equal digests get equal answers. */
launchfit_status launchfit_digest(const launchfit_service* service, char** text);

/** Sets the percentage of the GPU that other work is taking, in place of the Usage option. */
launchfit_status launchfit_set_usage(launchfit_service* service, int percent);

/* ---- Kernels and their sizes ---- */

/** A registered kernel. It lives as long as its service. */
typedef struct launchfit_kernel launchfit_kernel;

/** The launches at which a kernel is correct. All zeros, like a NULL, stands for a 1-D grid-stride
 * kernel that is right with any multiple of 32 threads. */
typedef struct launchfit_limits {
  int block_multiple;          /**< Threads per block are a multiple of this; 0 for 32. */
  int max_block;               /**< Most threads per block; 0 for no limit. */
  int shared_bytes_per_thread; /**< Dynamic shared memory that grows with the block. */
  int thread_per_item;         /**< Not 0 if the grid must hold a thread for each item. */
  int dimensions;              /**< How many of x, y and z the kernel indexes; 0 for 1. */
  int cooperative;             /**< Not 0 if the whole grid must be resident at once. */
  int max_grid;                /**< Most blocks in the grid; 0 for no limit. */
  int power_of_two_blocks;     /**< 1 if needed, -1 if not, 0 to leave that to the service. */
  int own_grid[3];             /**< The program's own grid. Zeros mean as many as needed. */
  int own_block[3];            /**< Served in place of the occupancy size, unless it is zeros. */
  int reserved[10];            /**< Must be 0. */
} launchfit_limits;

/** Where a size or a configuration came from, as in <launchfit/launch_configuration.hpp>. */
typedef enum launchfit_origin {
  LAUNCHFIT_ORIGIN_OCCUPANCY = 0,
  LAUNCHFIT_ORIGIN_BORROWED = 1,
  LAUNCHFIT_ORIGIN_FILE = 2,
  LAUNCHFIT_ORIGIN_LEARNED = 3,
  LAUNCHFIT_ORIGIN_TUNED = 4,
  LAUNCHFIT_ORIGIN_PINNED = 5,
  LAUNCHFIT_ORIGIN_TRIAL = 6,
  LAUNCHFIT_ORIGIN_PROGRAM = 7
} launchfit_origin;

/** The sizes of one launch. */
typedef struct launchfit_launch {
  int grid[3];             /**< Blocks along x, y and z. */
  int block[3];            /**< Threads of a block along x, y and z. */
  int shared_bytes;        /**< The amount asked for, plus the part for each thread. */
  launchfit_origin origin; /**< Where the sizes came from. */
} launchfit_launch;

/** Registers a __global__ function. `kernel` may be NULL, here and in the next. */
launchfit_status launchfit_add_kernel(launchfit_service* service, const char* tool, int index,
                                      const void* pointer, launchfit_runtime runtime,
                                      const launchfit_limits* limits,
                                      const launchfit_kernel** kernel);

/** Registers a CUfunction, or a CUkernel that is cast to one. Its module must stay loaded while the
 * service is in use. */
launchfit_status launchfit_add_function(launchfit_service* service, const char* tool, int index,
                                        struct CUfunc_st* function, const launchfit_limits* limits,
                                        const launchfit_kernel** kernel);

/** Gives a kernel that has been registered. Fails with UNKNOWN_KERNEL for any other. */
launchfit_status launchfit_find_kernel(const launchfit_service* service, const char* tool,
                                       int index, const launchfit_kernel** kernel);

/** A legal launch for x by y by z items. While the kernel is being learned, it may be a candidate
 * that is to be timed. */
launchfit_status launchfit_lookup(const launchfit_kernel* kernel, int64_t x, int64_t y, int64_t z,
                                  int shared_bytes, launchfit_launch* launch);

/** The same, but always the fastest known so far. For sizes that will be kept, as in a graph. */
launchfit_status launchfit_best(const launchfit_kernel* kernel, int64_t x, int64_t y, int64_t z,
                                int shared_bytes, launchfit_launch* launch);

/** Looks up, and calls `body` once, to launch the kernel on `stream`. This learns without CUPTI. */
launchfit_status launchfit_run(const launchfit_kernel* kernel, struct CUstream_st* stream,
                               int64_t x, int64_t y, int64_t z, int shared_bytes,
                               void (*body)(const launchfit_launch* launch, void* user),
                               void* user);

/* ---- Tuning with a launch callback ---- */

/** One configuration, which belongs to whatever gave it. */
typedef struct launchfit_variant launchfit_variant;

/** Fails if there is no such parameter, or its value is no whole number. */
launchfit_status launchfit_variant_parameter(const launchfit_variant* variant, const char* name,
                                             int64_t* value);

/** Its parameters, as "block=256,method=atomic". */
launchfit_status launchfit_variant_text(const launchfit_variant* variant, char** text);

/** Its origin, and for a kernel from source its sizes. */
launchfit_status launchfit_variant_launch(const launchfit_variant* variant,
                                          launchfit_launch* launch);

/** What to tune: parameters, a callback that launches them, and checks. */
typedef struct launchfit_problem launchfit_problem;

/** Does all the work of one configuration on the stream. Anything but 0 fails that configuration.
 */
typedef int (*launchfit_launcher)(const launchfit_variant* variant, struct CUstream_st* stream,
                                  void* user);

/** `name`, `index` and the size say where the winner is kept in a profile. Change `version`, which
 * may be NULL, and launchfit_serve_or_tune tunes again. */
launchfit_status launchfit_problem_create(const char* name, int index, const char* version,
                                          int64_t x, int64_t y, int64_t z,
                                          launchfit_launcher launcher, void* user,
                                          launchfit_problem** problem);
/** Also ends the life of the variants that tuning it gave. */
void launchfit_problem_destroy(launchfit_problem* problem);

/** The first value is the default. */
launchfit_status launchfit_problem_add_parameter(launchfit_problem* problem, const char* name,
                                                 const int64_t* values, size_t count);

/** Keeps the configurations for which `rule` is not 0. It gets the values of the parameters that
 * have been added so far, in their order. `label` is for messages. */
launchfit_status launchfit_problem_require(launchfit_problem* problem, const char* label,
                                           int (*rule)(const int64_t* values, void* user),
                                           void* user);

/** The type of an output's elements. */
typedef enum launchfit_type {
  LAUNCHFIT_FLOAT = 0,
  LAUNCHFIT_DOUBLE = 1,
  LAUNCHFIT_INT32 = 2,
  LAUNCHFIT_INT64 = 3,
  LAUNCHFIT_UINT8 = 4
} launchfit_type;

/** `output` is on the GPU, and each element may be off by absolute + relative * |expected|.
 * `expected` is on the host and is copied. NULL stands for the default configuration's output. */
launchfit_status launchfit_problem_check(launchfit_problem* problem, launchfit_type type,
                                         void* output, const void* expected, size_t count,
                                         double absolute, double relative);

/** Memory that is read and written. It is restored before each candidate. */
launchfit_status launchfit_problem_add_in_place(launchfit_problem* problem, void* data,
                                                size_t bytes);

/** Memory that is spoiled before each candidate, so that none lives off another's work. */
launchfit_status launchfit_problem_add_scratch(launchfit_problem* problem, void* data,
                                               size_t bytes);

/** The first that is met ends the search; 0 is no limit. With neither it ends after 200 trials. */
launchfit_status launchfit_problem_set_budget(launchfit_problem* problem, size_t trials,
                                              double seconds);

/** Tunes now, and the service saves the winner. `stream` is where the inputs are made. The outputs
 * are left as they were. `best` is valid until the problem is tuned again or destroyed. */
launchfit_status launchfit_tune(launchfit_service* service, launchfit_problem* problem,
                                struct CUstream_st* stream, launchfit_runtime runtime,
                                const launchfit_variant** best);

/** The same, unless the service's profiles have a winner already. */
launchfit_status launchfit_serve_or_tune(launchfit_service* service, launchfit_problem* problem,
                                         struct CUstream_st* stream, launchfit_runtime runtime,
                                         const launchfit_variant** best);

/* ---- Kernels from source ---- */

/** The kernels of a problem file, as `launchfit tune` takes it. */
typedef struct launchfit_source launchfit_source;

/** Those kernels, ready to launch on one GPU and for one size. */
typedef struct launchfit_compiled launchfit_compiled;

/** Reads the problem file and its kernel's source. Does not start CUDA. */
launchfit_status launchfit_source_open(const char* problem_file, launchfit_source** source);
/** What has been compiled from it stays usable. */
void launchfit_source_destroy(launchfit_source* source);

/** Tunes as `launchfit tune` does, and the service saves the winner. LAUNCHFIT_ANY_SIZE is the
 * file's size. `journal` may be NULL. So may `worker`, if launchfit-worker is beside the program or
 * on PATH. */
launchfit_status launchfit_source_tune(const launchfit_source* source, launchfit_service* service,
                                       int64_t x, int64_t y, int64_t z, const char* journal,
                                       const char* worker);

/** The best variant in the service's profiles, or else the default one. It may take seconds. */
launchfit_status launchfit_source_compile(const launchfit_source* source,
                                          const launchfit_service* service, int64_t x, int64_t y,
                                          int64_t z, launchfit_compiled** compiled);
/** Its launches must have ended. */
void launchfit_compiled_destroy(launchfit_compiled* compiled);

/** `position` counts the problem's kernels from 0, here and in the next. */
launchfit_status launchfit_compiled_variant(const launchfit_compiled* compiled, size_t position,
                                            const launchfit_variant** variant);

/** Queues the kernel. `arguments` point at its arguments, as for cudaLaunchKernel. Their count and
 * their sizes in `bytes` are checked against the kernel's parameters. */
launchfit_status launchfit_compiled_launch(const launchfit_compiled* compiled, size_t position,
                                           struct CUstream_st* stream, void* const* arguments,
                                           const size_t* bytes, size_t count);

/** Queues a copy from host or GPU memory into a __constant__ or __device__ variable. */
launchfit_status launchfit_compiled_set_constant(const launchfit_compiled* compiled,
                                                 struct CUstream_st* stream, const char* name,
                                                 const void* data, size_t bytes);

/* ---- The kernel families ----
 * They are those of <launchfit/kernels.hpp>, which describes their layouts. Pointers are to GPU
 * memory. The work is queued on the stream, and the first call for a shape may take seconds. */

/** The output's axes, fastest first. The input's are x, y, z. */
typedef enum launchfit_permutation {
  LAUNCHFIT_YXZ = 0,
  LAUNCHFIT_ZXY = 1,
  LAUNCHFIT_YZX = 2,
  LAUNCHFIT_ZYX = 3
} launchfit_permutation;

/** Copies x by y by z elements into another order of axes. */
launchfit_status launchfit_transpose(const launchfit_service* service, int64_t x, int64_t y,
                                     int64_t z, int element_bytes,
                                     launchfit_permutation permutation, const void* input,
                                     void* output, struct CUstream_st* stream);

/** w = D^T h1 G D u in each element, which has lx points along an edge. */
launchfit_status launchfit_helmholtz(const launchfit_service* service, int lx, int64_t elements,
                                     double* w, const double* u, const double* dx, const double* dy,
                                     const double* dz, const double* h1, const double* g11,
                                     const double* g22, const double* g33, const double* g12,
                                     const double* g13, const double* g23,
                                     struct CUstream_st* stream);

/** The same in single precision. */
launchfit_status launchfit_helmholtz_fp32(const launchfit_service* service, int lx,
                                          int64_t elements, float* w, const float* u,
                                          const float* dx, const float* dy, const float* dz,
                                          const float* h1, const float* g11, const float* g22,
                                          const float* g33, const float* g12, const float* g13,
                                          const float* g23, struct CUstream_st* stream);

/** C += A B for each of `count` triples of offsets. */
launchfit_status launchfit_smm(const launchfit_service* service, int m, int n, int k,
                               const int32_t* triples, int count, const double* a, const double* b,
                               double* c, struct CUstream_st* stream);

/** Tunes now, on random data of its own. The service saves and serves the winner. */
launchfit_status launchfit_tune_transpose(launchfit_service* service, int64_t x, int64_t y,
                                          int64_t z, int element_bytes,
                                          launchfit_permutation permutation);
/** The same for the Helmholtz operator. */
launchfit_status launchfit_tune_helmholtz(launchfit_service* service, int lx, int64_t elements);
/** The same for the Helmholtz operator in single precision. */
launchfit_status launchfit_tune_helmholtz_fp32(launchfit_service* service, int lx,
                                               int64_t elements);
/** The same for stacks of small products. */
launchfit_status launchfit_tune_smm(launchfit_service* service, int m, int n, int k);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
