#include "gpu/gpu_queue.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace launchfit::detail::inline gpu {

GpuQueue::GpuQueue() {
  driver_.check(driver_.create_stream(&stream_, CU_STREAM_DEFAULT), "making a stream");
  for (CUevent* event : {&start_, &stop_})
    driver_.check(driver_.create_event(event, CU_EVENT_DEFAULT), "making an event");
}

GpuMemory GpuQueue::allocate(std::size_t bytes, std::string_view purpose) const {
  CUdeviceptr memory = 0;
  const CUresult result = driver_.allocate(&memory, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw OutOfGpuMemory(
        fmt::format("{}: the GPU has no room for {} more bytes, and an output is held three times; "
                    "free some memory, or tune a smaller size",
                    purpose, bytes));
  }
  driver_.check(result, "allocating GPU memory");
  return {{memory, bytes},
          {nullptr, [memory, free = driver_.free](const void* /*none*/) { free(memory); }}};
}

void GpuQueue::copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const {
  check(driver_.copy(to, from, bytes, stream_));
}

void GpuQueue::fill(CUdeviceptr to, unsigned char byte, std::size_t bytes) const {
  check(driver_.fill(to, byte, bytes, stream_));
}

void GpuQueue::read(void* to, CUdeviceptr from, std::size_t bytes) const {
  copy(address_of(to), from, bytes);
  check(driver_.wait_for_stream(stream_));
}

GpuQueue::Graph GpuQueue::record(const std::function<void()>& untimed,
                                 const std::function<void()>& timed) const {
  check(driver_.begin_capture(stream_, CU_STREAM_CAPTURE_MODE_RELAXED));
  untimed();
  check(driver_.record_event_with_flags(start_, stream_, CU_EVENT_RECORD_EXTERNAL));
  timed();
  check(driver_.record_event_with_flags(stop_, stream_, CU_EVENT_RECORD_EXTERNAL));
  CUgraph draft = nullptr;
  check(driver_.end_capture(stream_, &draft));
  const std::unique_ptr<CUgraph_st, decltype(driver_.destroy_graph)> owner{draft,
                                                                           driver_.destroy_graph};
  CUgraphExec graph = nullptr;
  check(driver_.instantiate(&graph, draft, 0));
  return {graph, driver_.destroy_graph_exec};
}

double GpuQueue::time_us(const Graph& graph) const {
  check(driver_.launch_graph(graph.get(), stream_));
  check(driver_.wait_for_stream(stream_));
  float milliseconds = 0;
  check(driver_.elapsed_time(&milliseconds, start_, stop_));
  return std::max(1e3 * milliseconds, shortest_batch_us);
}

}  // namespace launchfit::detail::inline gpu
