#include "survey/capture/recorder.hpp"

#include <spdlog/fmt/fmt.h>

#include <utility>

#include "support/clock.hpp"

namespace launchfit::detail::inline survey {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds long_wait = 10s;
/// A kernel that never ends would otherwise cost every attempt the long wait.
constexpr std::chrono::milliseconds short_wait = 50ms;

// Beyond either of these, only kernels that are known to matter are captured.
constexpr double seconds_for_any_kernel = 15;
constexpr double disk_for_any_kernel = 0.5;
constexpr double share_that_matters = 0.02;

thread_local bool has_closed_gate = false;
thread_local std::optional<std::uint32_t> module_just_loaded;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return name.starts_with(start); });
}

/// Whether it can change the GPU's memory, or take it away.
bool passes_gate(std::string_view call) {
  return begins_capture(call) ||
         starts_with_any(
             call, {"cuLaunch", "cuGraphLaunch", "cuMemcpy", "cuMemset", "cuMemFree", "cuMemUnmap",
                    "cuStreamWriteValue", "cuStreamBatchMemOp", "cuModuleUnload", "cuLibraryUnload",
                    "cuCtxDestroy", "cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxRelease"});
}

template <typename Parameters>
const Parameters& parameters_as(const void* parameters) {
  return *static_cast<const Parameters*>(parameters);
}

}  // namespace

bool Recorder::follows(std::string_view call) {
  return passes_gate(call) || ends_capture(call) ||
         starts_with_any(
             call, {"cuMemAlloc", "cuMemHostAlloc", "cuMemHostRegister", "cuMemHostUnregister",
                    "cuMemMap", "cuModuleLoad", "cuTexObject", "cuSurfObject"});
}

void Recorder::on_call(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  const std::string_view name = data.functionName;
  const bool is_gated = is_launch(call) || passes_gate(name);
  if (data.callbackSite == CUPTI_API_ENTER) {
    module_just_loaded.reset();
    if (is_gated) gate_.enter();
    if (is_launch(call)) {
      before_launch(launch_of_call(call, data.functionParams), data.symbolName);
    } else {
      note_release(call, data.functionParams);
    }
    return;
  }
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  if (has_closed_gate) after_launch(result == CUDA_SUCCESS);
  if (begins_capture(name) && result == CUDA_SUCCESS) ++stream_captures_;
  if (ends_capture(name) && result != CUDA_ERROR_ILLEGAL_STATE) --stream_captures_;
  if (is_gated) {
    gate_.leave();
  } else if (result == CUDA_SUCCESS) {
    note_creation(call, data);
  }
}

/// Noted before the call, since another thread may be given the address as soon as it is free.
void Recorder::note_release(CUpti_CallbackId call, const void* parameters) {
  std::unique_lock lock{mutex_, std::defer_lock};
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister:
      lock.lock();
      // Each has the address first.
      allocations_.remove(parameters_as<cuMemFree_v2_params>(parameters).dptr);
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemUnmap: {
      const auto& [address, bytes] = parameters_as<cuMemUnmap_params>(parameters);
      lock.lock();
      allocations_.remove(address, bytes);
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuTexObjectDestroy:
    case CUPTI_DRIVER_TRACE_CBID_cuSurfObjectDestroy:
      lock.lock();
      textures_.extract(parameters_as<cuTexObjectDestroy_params>(parameters).texObject);
      break;
    default: break;
  }
}

void Recorder::note_creation(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  using Kind = Allocation::Kind;
  const void* const parameters = data.functionParams;
  // Most have a pointer to the address first, and then the size.
  const auto add_as = [&](Kind kind) {
    const auto& [address, bytes] = parameters_as<cuMemAlloc_v2_params>(parameters);
    allocations_.add(*address, {bytes, kind, data.context});
  };
  const std::lock_guard lock{mutex_};
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2: add_as(Kind::Device); break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz:
      add_as(stream_captures_ > 0 ? Kind::Graph : Kind::Device);
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged: add_as(Kind::Managed); break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc: add_as(Kind::Host); break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
      const auto& pitched = parameters_as<cuMemAllocPitch_v2_params>(parameters);
      allocations_.add(*pitched.dptr,
                       {*pitched.pPitch * pitched.Height, Kind::Device, data.context});
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2: {
      const auto& host = parameters_as<cuMemHostRegister_v2_params>(parameters);
      allocations_.add(address_of(host.p), {host.bytesize, Kind::Host, data.context});
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemMap: {
      const auto& mapping = parameters_as<cuMemMap_params>(parameters);
      allocations_.add(mapping.ptr, {mapping.size, Kind::Mapping});
      break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuTexObjectCreate:
    case CUPTI_DRIVER_TRACE_CBID_cuSurfObjectCreate:
      textures_.insert(*parameters_as<cuTexObjectCreate_params>(parameters).pTexObject);
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoad:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary:
      if (module_just_loaded)
        modules_.set_handle(*module_just_loaded,
                            *parameters_as<cuModuleLoad_params>(parameters).module);
      break;
    default: break;
  }
}

void Recorder::on_resource(CUpti_CallbackId event, const CUpti_ResourceData& data) {
  if (event == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    const std::lock_guard lock{mutex_};
    allocations_.remove_context(data.context);
    return;
  }
  const auto& module = parameters_as<CUpti_ModuleResourceData>(data.resourceDescriptor);
  if (event == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    const std::lock_guard lock{mutex_};
    modules_.remove(module.moduleId);
    return;
  }
  const std::string_view cubin{module.pCubin, module.cubinSize};
  ModuleCode code{.symbols = read_cubin_symbols(cubin)};
  try {
    code.piece = store_.keep(cubin);
  } catch (const std::runtime_error&) {
    code.piece.clear();  // Its kernels say so.
  }
  module_just_loaded = module.moduleId;
  const std::lock_guard lock{mutex_};
  modules_.add(module.moduleId, std::move(code));
}

void Recorder::on_kernel(const CUpti_ActivityKernel9& kernel) {
  const double seconds =
      kernel.end > kernel.start ? 1e-9 * static_cast<double>(kernel.end - kernel.start) : 0;
  const std::lock_guard lock{mutex_};
  TracedKernel& traced = trace_.kernels[kernel.name == nullptr ? "" : kernel.name];
  ++traced.launches;
  traced.graph_launches += kernel.graphId == 0 ? 0 : 1;
  traced.seconds += seconds;
  ++traced.launches_by_class[launch_class_of(
      {kernel.gridX, kernel.gridY, kernel.gridZ, kernel.blockX, kernel.blockY, kernel.blockZ})];
  traced_seconds_ += seconds;
  has_changed_ = true;
}

void Recorder::note_fault(const std::string& fault) {
  const std::lock_guard lock{mutex_};
  trace_.fault = fault;
  has_changed_ = true;
}

void Recorder::save() {
  const std::lock_guard turn{saving_};
  std::unique_lock lock{mutex_};
  if (!std::exchange(has_changed_, false)) return;
  const Trace trace = trace_;
  lock.unlock();
  replace_file(folder_ / (tag_ + trace_extension), Durability::Disposable, format_trace(trace));
}

bool Recorder::is_wanted(const std::string& symbol, const CaptureSchedule::Shape& shape) {
  const std::lock_guard lock{mutex_};
  if (!schedules_[symbol].wants(shape)) return false;
  TracedKernel& traced = trace_.kernels[symbol];
  if (traced.seconds > share_that_matters * traced_seconds_ ||
      (trace_.capture_seconds < seconds_for_any_kernel &&
       store_.share_used() < disk_for_any_kernel))
    return true;
  traced.setback =
      "time or disk for captures had run short, and it had taken little of the GPU's time";
  return false;
}

void Recorder::before_launch(const LaunchCall& call, const char* symbol) {
  // Waiting for the GPU would spoil a graph that any thread is recording.
  if (symbol == nullptr || stream_captures_ > 0 || all_threads_of(call.sizes) <= 0) return;
  const CaptureSchedule::Shape shape{call.function, call.sizes};
  if (!is_wanted(symbol, shape)) return;
  const double since = steady_seconds();
  has_closed_gate = gate_.close(was_gpu_busy_ ? short_wait : long_wait);
  if (!has_closed_gate) {
    was_gpu_busy_ = true;
    return;
  }
  symbol_ = symbol;
  shape_ = shape;
  closed_since_ = since;
  if (stream_captures_ <= 0) attempt([&] { begin_snapshot(call); });
  // The launch itself may block until another thread acts.
  if (!snapshot_) after_launch(/*has_succeeded=*/false);
}

void Recorder::begin_snapshot(const LaunchCall& call) {
  CudaDriver::get().require_survey_calls();
  if (call.has_clusters) throw Obstacle("it is launched in clusters");
  was_gpu_busy_ = !wait_until_idle(was_gpu_busy_ ? short_wait : long_wait);
  if (was_gpu_busy_) throw std::runtime_error("other work on the GPU did not end");
  closed_since_ = steady_seconds();
  const LoadedFunction function = load_function(call);
  std::unique_lock lock{mutex_};
  const ModuleCode* const found = modules_.find(function.module, symbol_);
  if (found == nullptr) throw Obstacle("its code could not be told from that of other modules");
  if (found->piece.empty()) throw DiskLimitReached();
  const ModuleCode code{found->piece, {.variables = found->symbols.variables}};
  const Allocations allocations = allocations_;
  const std::multiset<std::uint64_t> textures = textures_;
  lock.unlock();
  snapshot_.emplace(call, symbol_, function, code, allocations, textures, store_);
}

void Recorder::finish_snapshot(Snapshot& snapshot) {
  const double launched = steady_seconds();
  if (!wait_until_idle(long_wait)) throw Obstacle("it did not end by itself within 10 s");
  closed_since_ += steady_seconds() - launched;
  const std::string name = fmt::format("{}-{}.json", tag_, ++captures_);
  replace_file(folder_ / name, Durability::Disposable, format_capture(snapshot.finish()));
  const std::lock_guard lock{mutex_};
  schedules_[symbol_].note_capture(shape_);
  trace_.kernels[symbol_].captures.push_back(name);
}

void Recorder::after_launch(bool has_succeeded) {
  if (Snapshot* const snapshot = has_succeeded && snapshot_ ? &*snapshot_ : nullptr)
    attempt([&] { finish_snapshot(*snapshot); });
  snapshot_.reset();
  {
    const std::lock_guard lock{mutex_};
    trace_.capture_seconds += steady_seconds() - closed_since_;
    has_changed_ = true;
  }
  // The process may end with no warning.
  if (has_succeeded) attempt([&] { save(); });
  has_closed_gate = false;
  gate_.open();
}

void Recorder::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Obstacle& obstacle) {
    const std::lock_guard lock{mutex_};
    schedules_[symbol_].stop();
    trace_.kernels[symbol_].obstacle = obstacle.what();
  } catch (const std::exception& error) {
    const std::lock_guard lock{mutex_};
    schedules_[symbol_].note_failure();
    trace_.kernels[symbol_].setback = error.what();
  }
}

}  // namespace launchfit::detail::inline survey
