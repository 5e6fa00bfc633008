// Doubles its input, in about `delay` microseconds, unless its `mood` is another than GOOD.

#define GOOD 0
#define FAULTS 1
#define HANGS 2
#define BROKEN 3
#define SKIPS_HALF 4
#define OVERRUNS 5
#define SPOILS_INPUT 6
#define TRAPS 7
#define STALLS_COMPILER 8

static_assert(mood != BROKEN, "this mood does not compile");
#if mood == STALLS_COMPILER
#include "pipe_that_nobody_writes"
#endif

// The stand-in driver cannot run machine code, and acts on this text in the binary.
#define QUOTED(text) #text
#define SCRIPT(first, second) "stand-in script: " QUOTED(first) " " QUOTED(second)
__device__ char script[] = SCRIPT(mood, delay);

__device__ inline long long nanoseconds() {
  long long now = 0;  // NOLINT(misc-const-correctness)
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

extern "C" __global__ void twice(float* output, float* input, int count) {
  // Even the endless one gives up, so that it cannot wedge a card.
  const long long end = nanoseconds() + (mood == HANGS ? 20'000'000'000LL : delay * 1000LL);
  while (nanoseconds() < end) {
  }
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < (mood == SKIPS_HALF ? count / 2 : count)) output[i] = 2 * input[i];
  if (i != 0) return;
  if (mood == FAULTS) output[1LL << 40] = 1;
  if (mood == OVERRUNS) output[count] = 1;
  if (mood == SPOILS_INPUT) input[0] = -1;
  if (mood == TRAPS) __trap();
}
