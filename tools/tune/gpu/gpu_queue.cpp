#include "tools/tune/gpu/gpu_queue.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <launchfit/errors.hpp>
#include "tuning/measure/bench.hpp"

namespace launchfit::tools {

GpuQueue::Calls::Calls() {
  library.need(begin_capture, "cuStreamBeginCapture_v2");
  library.need(end_capture, "cuStreamEndCapture");
  library.need(record_event, "cuEventRecordWithFlags");
  library.need(instantiate, "cuGraphInstantiateWithFlags");
  library.need(launch_graph, "cuGraphLaunch");
  library.need(destroy_draft, "cuGraphDestroy");
  library.need(destroy_graph, "cuGraphExecDestroy");
}

GpuQueue::GpuQueue() {
  driver_.check(calls_.create_stream(&stream_, CU_STREAM_DEFAULT), "making a stream");
  for (CUevent* event : {&start_, &stop_})
    driver_.check(driver_.create_event(event, CU_EVENT_DEFAULT), "making an event");
}

CUdeviceptr GpuQueue::allocate(std::size_t bytes, std::string_view purpose) const {
  CUdeviceptr memory = 0;
  const CUresult result = calls_.allocate(&memory, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw Error(
        fmt::format("{}: the GPU has no room for {} more bytes, and an output is held three times; "
                    "free some memory, or tune a smaller size",
                    purpose, bytes));
  }
  driver_.check(result, "allocating GPU memory");
  return memory;
}

void GpuQueue::copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const {
  check(calls_.copy(to, from, bytes, stream_));
}

void GpuQueue::fill(CUdeviceptr to, unsigned char byte, std::size_t bytes) const {
  check(calls_.fill(to, byte, bytes, stream_));
}

void GpuQueue::read(void* to, CUdeviceptr from, std::size_t bytes) const {
  copy(detail::address_of(to), from, bytes);
  check(calls_.wait_for_stream(stream_));
}

GpuQueue::Graph GpuQueue::record(const std::function<void()>& untimed,
                                 const std::function<void()>& timed) const {
  check(calls_.begin_capture(stream_, CU_STREAM_CAPTURE_MODE_RELAXED));
  untimed();
  check(calls_.record_event(start_, stream_, CU_EVENT_RECORD_EXTERNAL));
  timed();
  check(calls_.record_event(stop_, stream_, CU_EVENT_RECORD_EXTERNAL));
  CUgraph draft = nullptr;
  check(calls_.end_capture(stream_, &draft));
  const std::unique_ptr<CUgraph_st, decltype(calls_.destroy_draft)> owner{draft,
                                                                          calls_.destroy_draft};
  CUgraphExec graph = nullptr;
  check(calls_.instantiate(&graph, draft, 0));
  return {graph, calls_.destroy_graph};
}

double GpuQueue::time_us(const Graph& graph) const {
  check(calls_.launch_graph(graph.get(), stream_));
  check(calls_.wait_for_stream(stream_));
  float milliseconds = 0;
  check(driver_.elapsed_time(&milliseconds, start_, stop_));
  return std::max(1e3 * milliseconds, detail::shortest_batch_us);
}

}  // namespace launchfit::tools
