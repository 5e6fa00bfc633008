#pragma once

#include <launchfit/launchfit.h>

#ifdef __cplusplus
extern "C" {
#endif

const void* scale_kernel(void); /* NOLINT(modernize-redundant-void-arg) */

/* Doubles `count` values, and returns CUDA's status. It is right at any size. */
int launch_scale(int grid, int block, float* values, int count, struct CUstream_st* stream);

#ifdef __cplusplus
}
#endif
