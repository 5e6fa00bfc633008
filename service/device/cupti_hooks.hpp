#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>
#include <vector>

#include "gpu/cupti_library.hpp"
#include "service/device/timing.hpp"

namespace launchfit::detail::inline service {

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

  /// Sizes later buffers to fill in about that time. CUPTI returns a buffer only when every launch
  /// in it has ended, and holds up launches each time that it does.
  void set_delay(std::chrono::microseconds delay) { delay_ = delay; }

  /// Never declines, which would crash CUPTI before CUDA 12.9.
  std::span<std::uint8_t> lend_buffer();
  void take_back(std::uint8_t* buffer, std::size_t used_bytes);

  /// Runs `write`, and frees no buffer until it has returned. CUPTI counts a record that it writes
  /// on request as complete from its first byte, and so may return its buffer too early.
  void keep_buffers_during(const std::function<void()>& write);

  /// Whether CUPTI holds a buffer of ours.
  [[nodiscard]] bool has_lent() const;
  [[nodiscard]] std::size_t largest_lent_bytes() const;

  /// Whether it holds more than any queue of launches would fill. It returns them in order, so a
  /// kernel that keeps running holds back all that were filled since its launch.
  [[nodiscard]] bool is_backed_up() const;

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
  std::map<std::uint8_t*, std::size_t> lent_;  ///< With their sizes.
  std::size_t lent_bytes_ = 0;
  std::optional<std::vector<std::uint8_t*>> kept_;  ///< To be freed later.
  std::atomic<std::chrono::microseconds> delay_{};
  std::atomic<double> records_per_us_{0};
  std::atomic<Deadline> last_heard_{};
};

}  // namespace launchfit::detail::inline service
