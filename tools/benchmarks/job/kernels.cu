#include "tools/benchmarks/job/kernels.hpp"

namespace launchfit::job {
namespace {

constexpr unsigned whole_warp = 0xffffffff;

__device__ unsigned mix(unsigned value) {
  value = (value ^ value >> 15U) * 0x2c1b3c6dU;
  return value ^ value >> 13U;
}

template <typename Body>
__device__ void for_each_cell(const Event& event, const Body& body) {
  const unsigned stride = gridDim.x * gridDim.y * blockDim.x;
  const auto count = static_cast<unsigned>(event.count);
  for (unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x; i < count;
       i += stride) {
    body(i);
  }
}

/// Every thread of the warp must call it.
__device__ void add_up(const Event& event, unsigned sum) {
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(whole_warp, sum, offset);
  if (threadIdx.x % 32 == 0 && sum != 0) atomicAdd(event.checksum, sum);
}

// `Salt` makes each instance a kernel of its own.

template <unsigned Salt>
__global__ void calibrate(Event event) {
  for_each_cell(event, [&](unsigned i) { event.values[i] = mix(event.values[i] + Salt); });
}

template <unsigned Neighbours, unsigned Salt>
__global__ void gather(Event event) {
  for_each_cell(event, [&](unsigned i) {
    unsigned sum = Salt;
    for (unsigned k = 0; k < Neighbours; ++k) sum += event.cells[mix(i + k * Salt) % most_cells];
    event.values[i] += sum;
  });
}

template <unsigned Bins, unsigned Salt>
__global__ void count_in_bins(Event event) {
  for_each_cell(
      event, [&](unsigned i) { atomicAdd(&event.bins[mix(event.values[i] + Salt) % Bins], 1U); });
}

template <unsigned Salt>
__global__ void count_in_shared_bins(Event event) {
  constexpr unsigned bins = 256;
  __shared__ unsigned counts[bins];
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) counts[bin] = 0;
  __syncthreads();
  for_each_cell(event,
                [&](unsigned i) { atomicAdd(&counts[mix(event.values[i] + Salt) % bins], 1U); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    if (counts[bin] != 0) atomicAdd(&event.bins[bin], counts[bin]);
  }
}

template <unsigned Salt>
__global__ void total(Event event) {
  unsigned sum = 0;
  for_each_cell(event, [&](unsigned i) { sum += mix(event.values[i] + Salt); });
  add_up(event, sum);
}

/// Cells differ widely in their work, as clusters do.
template <unsigned MostRounds, unsigned Salt>
__global__ void iterate(Event event) {
  for_each_cell(event, [&](unsigned i) {
    unsigned value = event.values[i] + Salt;
    const unsigned rounds = event.cells[i] % MostRounds;
    for (unsigned round = 0; round < rounds; ++round) value = mix(value + round);
    event.values[i] = value;
  });
}

/// Each step waits for a load, as following parents in a union-find does.
template <unsigned Hops, unsigned Salt>
__global__ void follow(Event event) {
  for_each_cell(event, [&](unsigned i) {
    unsigned at = i;
    for (unsigned hop = 0; hop < Hops; ++hop) at = (event.cells[at] + Salt) % most_cells;
    event.values[i] += at;
  });
}

/// Holds many sums in registers.
template <unsigned Salt>
__global__ void moments(Event event) {
  constexpr unsigned orders = 40;
  unsigned sums[orders] = {};
  for_each_cell(event, [&](unsigned i) {
    unsigned power = event.values[i] + Salt;
#pragma unroll
    for (unsigned& sum : sums) sum += power = mix(power);
  });
  unsigned weight = 1;
#pragma unroll
  for (const unsigned sum : sums) add_up(event, sum * (weight += 2));
}

/// It goes by the bins, whatever the event's size.
__global__ void drain_bins(Event event) {
  event.count = bin_count;
  unsigned sum = 0;
  for_each_cell(event, [&](unsigned i) {
    sum += event.bins[i] * mix(i);
    event.bins[i] = 0;
  });
  add_up(event, sum);
}

__global__ void load_cells(Event event) {
  for_each_cell(event, [&](unsigned i) { event.values[i] = event.cells[i]; });
}

Step step(Kernel kernel, int one_in = 1, Step::Runs runs = Step::Runs::EveryEvent) {
  return {reinterpret_cast<void*>(kernel), one_in, runs};
}

Step folded(Kernel kernel, int one_in = 1) {
  return {reinterpret_cast<void*>(kernel), one_in, Step::Runs::EveryEvent, 14};
}

}  // namespace

std::vector<Step> steps(bool is_lean) {
  constexpr Step::Runs once = Step::Runs::Once;
  constexpr Step::Runs mostly_empty = Step::Runs::MostlyEmpty;
  return {step(calibrate<1>, 1, once),
          step(gather<8, 2>, 1, once),
          step(load_cells),
          step(calibrate<3>),
          step(gather<4, 4>),
          step(count_in_bins<4096, 5>),
          step(follow<48, 6>),
          step(calibrate<7>, 8),
          step(count_in_shared_bins<8>),
          step(gather<12, 9>, 4),
          step(iterate<40, 10>, 2),
          step(total<11>),
          step(calibrate<12>, 1, mostly_empty),
          step(iterate<1500, 13>),
          step(follow<6, 14>, 16),
          step(count_in_bins<64, 15>, 4),
          step(gather<8, 16>),
          step(total<17>, 32),
          step(gather<6, 18>, 2, mostly_empty),
          step(count_in_bins<4, 19>),
          step(iterate<200, 20>, 64),
          step(calibrate<21>, 2),
          folded(gather<4, 22>),
          folded(is_lean ? total<23> : moments<23>),
          folded(total<24>, 2),
          folded(count_in_shared_bins<25>, 4),
          folded(follow<10, 26>, 2),
          folded(calibrate<27>, 100),
          folded(iterate<80, 28>),
          step(count_in_bins<1024, 29>, 8, mostly_empty),
          step(gather<2, 30>, 3),
          step(follow<3, 31>),
          step(total<32>),
          step(drain_bins)};
}

Kernel streaming_kernel() { return calibrate<0>; }

}  // namespace launchfit::job
