// Like moody.cu, with moods in which a launch depends on what earlier ones left.

#define GOOD 0
#define COUNTS 9        // It works only while a variable is 0, and raises that.
#define ADDS 10         // It adds to its output.
#define SKIPS_DONE 11   // It works only if its output is not there yet.
#define TIRES 12        // On the stand-in driver, it works only once.
#define SKIPS_RIGHT 13  // It works only where its output is not right yet.

#define QUOTED(text) #text
#define SCRIPT(first, second) "stand-in script: " QUOTED(first) " " QUOTED(second)
__device__ char script[] = SCRIPT(mood, delay);

namespace tally {
// NOLINTNEXTLINE(misc-use-anonymous-namespace): a form under test.
static __device__ unsigned long long launches;
}

extern "C" __global__ void twice(float* output, const float* input, int count) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const bool is_spent =
      mood == COUNTS && threadIdx.x == 0 && atomicAdd(&tally::launches, 1) >= gridDim.x;
  if (__syncthreads_or(is_spent ? 1 : 0) != 0 || i >= count ||
      (mood == SKIPS_DONE && output[i] > 0))
    return;
  if (mood == SKIPS_RIGHT && output[i] == 2 * input[i]) return;
  // No GPU's clock is over 4 GHz, so this takes at least `delay` microseconds.
  const long long end = clock64() + delay * 4000LL;
  while (clock64() < end) {
  }
  output[i] = 2 * input[i] + (mood == ADDS ? output[i] : 0);
}
