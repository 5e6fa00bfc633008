#pragma once

#include <cupti.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <span>
#include <vector>

#include "service/device/timing.hpp"

namespace launchfit::detail {

struct CuptiLibrary {
  decltype(&cuptiGetResultString) result_text = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiFinalize) finalize = nullptr;
};

/// What CUPTI calls, on any thread: it passes launches and records on to the sinks, and keeps track
/// of what makes detaching unsafe.
class CuptiHooks {
 public:
  explicit CuptiHooks(const CuptiLibrary& cupti) : cupti_(cupti) {}

  /// The driver's functions to be told of: while tracing, and for as long as CUPTI is attached.
  static std::span<const CUpti_CallbackId> launch_calls();
  static std::span<const CUpti_CallbackId> graph_calls();

  /// CUPTI may be detached only on the way out of a CUDA call. The calling thread's next call of
  /// this one does it, once `arm_detaching` has been called.
  static constexpr CUpti_CallbackId detaching_call = CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent;
  static void arm_detaching();

  /// Whether that call did detach.
  static bool disarm_detaching();

  static bool thread_is_capturing();

  void add(ITraceSink& sink);
  void remove(ITraceSink& sink);

  void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId call, const void* details);
  std::span<std::uint8_t> lend_buffer();
  void take_back(std::uint8_t* buffer, std::size_t used_bytes);

  /// False while a traced kernel is running, which detaching would wait for with all launches held
  /// up. False too while a graph that CUPTI has seen exists: launching it at that moment is fatal.
  bool is_safe_to_detach();

 private:
  /// Small, since CUPTI returns a buffer only when every launch in it has ended.
  struct alignas(8) Buffer {
    std::array<std::uint8_t, 4096> bytes;
  };

  void on_launch(CUpti_CallbackId call, const CUpti_CallbackData& data);

  const CuptiLibrary& cupti_;
  std::shared_mutex sinks_mutex_;
  std::vector<ITraceSink*> sinks_;
  std::mutex mutex_;  ///< Guards the rest.
  std::set<CUgraphExec> graphs_;
  int open_captures_ = 0;
  std::map<std::uint8_t*, std::unique_ptr<Buffer>> lent_;
};

}  // namespace launchfit::detail
