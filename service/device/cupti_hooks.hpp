#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <thread>
#include <vector>

#include "service/device/cupti_library.hpp"
#include "service/device/timing.hpp"

namespace launchfit::detail {

/// What CUPTI calls, on any thread. It passes launches and records on to the sinks.
class CuptiHooks {
 public:
  explicit CuptiHooks(const CuptiLibrary& cupti) : cupti_(cupti) {}

  /// The driver's functions that `on_call` must be told of.
  [[nodiscard]] std::vector<CUpti_CallbackId> calls() const;

  static bool thread_is_capturing();

  void add(ITraceSink& sink);

  /// Waits for the calls of the sink that are in progress.
  void remove(ITraceSink& sink);

  void on_call(CUpti_CallbackId call, const CUpti_CallbackData& data);

  /// Never declines, which would crash CUPTI before CUDA 12.9. CUPTI returns full buffers by
  /// itself, so the launches in flight bound their number.
  std::span<std::uint8_t> lend_buffer();
  void take_back(std::uint8_t* buffer, std::size_t used_bytes);

  /// Whether CUPTI holds a buffer of ours: any, or one that the calling thread writes to.
  [[nodiscard]] bool has_lent() const;
  [[nodiscard]] bool has_lent_to_this_thread() const;

  /// When CUPTI last asked for a buffer or returned one.
  [[nodiscard]] Deadline last_heard() const { return last_heard_; }

 private:
  void on_launch(CUpti_CallbackId call, const CUpti_CallbackData& data);

  const CuptiLibrary& cupti_;
  /// False too while the list is changed, so that new readers cannot starve the writer.
  std::atomic<bool> has_sinks_{false};
  std::mutex changing_sinks_;
  std::shared_mutex sinks_mutex_;
  std::vector<ITraceSink*> sinks_;
  mutable std::mutex lent_mutex_;
  std::map<std::uint8_t*, std::thread::id> lent_;
  std::atomic<Deadline> last_heard_{};
};

}  // namespace launchfit::detail
