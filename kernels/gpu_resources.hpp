#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>
#include <vector>

#include <launchfit/errors.hpp>

// What every workload needs of the CUDA runtime. A failed call throws DeviceError.

namespace launchfit::cudart {

inline void check(cudaError_t result, const char* action) {
  if (result != cudaSuccess)
    throw DeviceError(std::string{action} + ": " + cudaGetErrorString(result));
}

/// Whether a call failed because there is no GPU, and not because one is broken or its driver too
/// old.
inline bool means_no_gpu(cudaError_t result) {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  return result == cudaErrorNoDevice || result == cudaErrorStubLibrary ||
         (result == cudaErrorInsufficientDriver && driver_version == 0);
}

struct Release {
  void operator()(void* memory) const { cudaFree(memory); }
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};

using Stream = std::unique_ptr<CUstream_st, Release>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream{stream};
}

/// Owns what it allocates.
class Memory {
 public:
  template <typename T>
  T* allocate(std::size_t count) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)), "allocating GPU memory");
    return static_cast<T*>(blocks_.emplace_back(memory).get());
  }

 private:
  std::vector<std::unique_ptr<void, Release>> blocks_;
};

/// For a 1-D kernel of one argument.
inline void launch(const void* kernel, int grid, int block, void* argument, bool cooperative,
                   cudaStream_t stream) {
  const dim3 grid_dim{static_cast<unsigned>(grid)};
  const dim3 block_dim{static_cast<unsigned>(block)};
  check(cooperative ? cudaLaunchCooperativeKernel(kernel, grid_dim, block_dim, &argument, 0, stream)
                    : cudaLaunchKernel(kernel, grid_dim, block_dim, &argument, 0, stream),
        "launching a kernel");
}

/// What `enqueue` puts on the stream, to be queued there again by each call.
class Graph {
 public:
  template <typename Enqueue>
  Graph(cudaStream_t stream, const Enqueue& enqueue) : stream_(stream) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "capturing a graph");
    enqueue();
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream, &captured), "capturing a graph");
    cudaGraphExec_t ready = nullptr;
    const cudaError_t result = cudaGraphInstantiate(&ready, captured);
    cudaGraphDestroy(captured);
    check(result, "instantiating a graph");
    ready_.reset(ready, cudaGraphExecDestroy);
  }

  void operator()() const { check(cudaGraphLaunch(ready_.get(), stream_), "launching a graph"); }

 private:
  cudaStream_t stream_;
  std::shared_ptr<CUgraphExec_st> ready_;
};

class Timer {
 public:
  /// Waits for what `enqueue` puts on the stream.
  template <typename Enqueue>
  double time_us(cudaStream_t stream, const Enqueue& enqueue) {
    check(cudaEventRecord(start_.get(), stream), "timing");
    enqueue();
    check(cudaEventRecord(stop_.get(), stream), "timing");
    check(cudaEventSynchronize(stop_.get()), "running a kernel");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "timing");
    return 1000.0 * milliseconds;
  }

 private:
  static cudaEvent_t make_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "creating an event");
    return event;
  }

  std::unique_ptr<CUevent_st, Release> start_{make_event()};
  std::unique_ptr<CUevent_st, Release> stop_{make_event()};
};

}  // namespace launchfit::cudart
