#include "service/device/cupti_hooks.hpp"

#include <algorithm>
#include <utility>

namespace launchfit::detail {
namespace {

enum class Detaching { No, Armed, Done };
thread_local Detaching detaching = Detaching::No;
thread_local int captures = 0;

template <typename Launch>
LaunchConfiguration sizes_of(const Launch& launch) {
  return {static_cast<int>(launch.gridDimX),  static_cast<int>(launch.gridDimY),
          static_cast<int>(launch.gridDimZ),  static_cast<int>(launch.blockDimX),
          static_cast<int>(launch.blockDimY), static_cast<int>(launch.blockDimZ)};
}

// A call's per-thread-stream twin has parameters of the same layout.
LaunchConfiguration sizes_of_call(CUpti_CallbackId call, const void* parameters) {
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: {
      const CUlaunchConfig* const config =
          static_cast<const cuLaunchKernelEx_params*>(parameters)->config;
      return config == nullptr ? LaunchConfiguration{} : sizes_of(*config);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return sizes_of(*static_cast<const cuLaunchCooperativeKernel_params*>(parameters));
    default: return sizes_of(*static_cast<const cuLaunchKernel_params*>(parameters));
  }
}

}  // namespace

std::span<const CUpti_CallbackId> CuptiHooks::launch_calls() {
  static constexpr auto calls = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
       CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz});
  return calls;
}

std::span<const CUpti_CallbackId> CuptiHooks::graph_calls() {
  static constexpr auto calls = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph,
       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz});
  return calls;
}

void CuptiHooks::arm_detaching() { detaching = Detaching::Armed; }

bool CuptiHooks::disarm_detaching() {
  return std::exchange(detaching, Detaching::No) == Detaching::Done;
}

bool CuptiHooks::thread_is_capturing() { return captures > 0; }

void CuptiHooks::add(ITraceSink& sink) {
  const std::lock_guard lock{sinks_mutex_};
  sinks_.push_back(&sink);
}

void CuptiHooks::remove(ITraceSink& sink) {
  const std::lock_guard lock{sinks_mutex_};
  std::erase(sinks_, &sink);
}

void CuptiHooks::on_call(CUpti_CallbackDomain domain, CUpti_CallbackId call, const void* details) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const void* const graph = static_cast<const CUpti_ResourceData*>(details)->resourceDescriptor;
    auto* const executable = static_cast<const CUpti_GraphData*>(graph)->graphExec;
    const std::lock_guard lock{mutex_};
    if (call == CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED) graphs_.insert(executable);
    if (call == CUPTI_CBID_RESOURCE_GRAPHEXEC_DESTROY_STARTING) graphs_.erase(executable);
    return;
  }
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const auto& data = *static_cast<const CUpti_CallbackData*>(details);
  const bool is_entry = data.callbackSite == CUPTI_API_ENTER;
  switch (call) {
    case detaching_call:
      if (is_entry || detaching != Detaching::Armed || !is_safe_to_detach()) break;
      if (cupti_.finalize() == CUPTI_SUCCESS) detaching = Detaching::Done;
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch:
    case CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz:
      if (is_entry) {
        const std::lock_guard lock{mutex_};
        graphs_.insert(static_cast<const cuGraphLaunch_params*>(data.functionParams)->hGraph);
      }
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz:
      if (!is_entry && *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS) {
        const std::lock_guard lock{mutex_};
        ++captures;
        ++open_captures_;
      }
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz:
      if (!is_entry) {
        const std::lock_guard lock{mutex_};
        captures = std::max(0, captures - 1);
        open_captures_ = std::max(0, open_captures_ - 1);
      }
      break;
    default:
      if (is_entry) on_launch(call, data);
  }
}

void CuptiHooks::on_launch(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  if (data.symbolName == nullptr || thread_is_capturing()) return;
  const KernelId kernel = kernel_id(data.symbolName);
  const LaunchConfiguration sizes = sizes_of_call(call, data.functionParams);
  const std::shared_lock lock{sinks_mutex_};
  for (ITraceSink* sink : sinks_) sink->on_launch(data.correlationId, kernel, sizes);
}

std::span<std::uint8_t> CuptiHooks::lend_buffer() {
  // With no buffer CUPTI drops records, which learning can bear.
  constexpr std::size_t most_lent = 1024;
  const std::lock_guard lock{mutex_};
  if (lent_.size() == most_lent) return {};
  auto buffer = std::make_unique<Buffer>();
  const std::span<std::uint8_t> bytes = buffer->bytes;
  lent_.emplace(bytes.data(), std::move(buffer));
  return bytes;
}

void CuptiHooks::take_back(std::uint8_t* buffer, std::size_t used_bytes) {
  std::vector<LaunchRecord> records;
  CUpti_Activity* activity = nullptr;
  while (used_bytes > 0 && cupti_.next_record(buffer, used_bytes, &activity) == CUPTI_SUCCESS) {
    if (activity->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    // Later versions of the record only append to this one.
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    records.push_back({kernel.correlationId, kernel_id(kernel.name == nullptr ? "" : kernel.name),
                       static_cast<int>(kernel.deviceId), kernel.streamId,
                       static_cast<std::int64_t>(kernel.start),
                       static_cast<std::int64_t>(kernel.end)});
  }
  const std::shared_lock sinks_lock{sinks_mutex_};
  for (ITraceSink* sink : sinks_) sink->on_records(records);
  const std::lock_guard lock{mutex_};
  lent_.erase(buffer);
}

bool CuptiHooks::is_safe_to_detach() {
  const std::lock_guard lock{mutex_};
  return lent_.empty() && graphs_.empty() && open_captures_ == 0;
}

}  // namespace launchfit::detail
