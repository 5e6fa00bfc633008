#pragma once

#include <cuda.h>

#include <cstdint>

#include "service/device/shared_library.hpp"

namespace launchfit::detail {

/// The driver's functions that serving sizes has no use for.
struct WorkCalls {
  WorkCalls() {
    library.need(allocate, "cuMemAlloc_v2");
    library.need(free, "cuMemFree_v2");
    library.need(copy, "cuMemcpyAsync");
    library.need(fill, "cuMemsetD8Async");
    library.need(create_stream, "cuStreamCreate");
    library.need(destroy_stream, "cuStreamDestroy_v2");
    library.need(wait_for_stream, "cuStreamSynchronize");
    library.need(make_stream_wait, "cuStreamWaitEvent");
    library.need(destroy_event, "cuEventDestroy_v2");
  }

  const SharedLibrary library{"CUDA driver", {"libcuda.so.1"}, "run on a machine with a GPU"};
  decltype(&cuMemAlloc) allocate = nullptr;
  decltype(&cuMemFree) free = nullptr;
  decltype(&cuMemcpyAsync) copy = nullptr;
  decltype(&cuMemsetD8Async) fill = nullptr;
  decltype(&cuStreamCreate) create_stream = nullptr;
  decltype(&cuStreamDestroy) destroy_stream = nullptr;
  decltype(&cuStreamSynchronize) wait_for_stream = nullptr;
  decltype(&cuStreamWaitEvent) make_stream_wait = nullptr;
  decltype(&cuEventDestroy) destroy_event = nullptr;
};

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace launchfit::detail
