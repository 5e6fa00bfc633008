#include "service/device/cupti_hooks.hpp"

#include <algorithm>
#include <cstdlib>

#include "gpu/cupti_calls.hpp"

namespace launchfit::detail::inline service {
namespace {

thread_local int captures = 0;

}  // namespace

std::vector<CUpti_CallbackId> CuptiHooks::calls() const {
  std::vector<CUpti_CallbackId> calls = cupti_.driver_calls(
      [](std::string_view name) { return begins_capture(name) || ends_capture(name); });
  calls.insert(calls.end(), launch_calls.begin(), launch_calls.end());
  return calls;
}

bool CuptiHooks::thread_is_capturing() { return captures > 0; }

void CuptiHooks::add(ITraceSink& sink) {
  const std::lock_guard turn{changing_sinks_};
  has_sinks_ = false;
  const std::lock_guard lock{sinks_mutex_};
  sinks_.push_back(&sink);
  has_sinks_ = true;
}

void CuptiHooks::remove(ITraceSink& sink) {
  const std::lock_guard turn{changing_sinks_};
  has_sinks_ = false;
  const std::lock_guard lock{sinks_mutex_};
  std::erase(sinks_, &sink);
  has_sinks_ = !sinks_.empty();
}

void CuptiHooks::on_call(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  const bool is_entry = data.callbackSite == CUPTI_API_ENTER;
  if (is_launch(call)) {
    if (is_entry && has_sinks_.load(std::memory_order_relaxed)) on_launch(call, data);
  } else if (!is_entry && ends_capture(data.functionName)) {
    captures = std::max(0, captures - 1);
  } else if (!is_entry && *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS) {
    ++captures;
  }
}

void CuptiHooks::on_launch(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  if (data.symbolName == nullptr || thread_is_capturing()) return;
  const KernelId kernel = kernel_id(data.symbolName);
  const LaunchConfiguration sizes = launch_of_call(call, data.functionParams).sizes;
  const std::shared_lock lock{sinks_mutex_};
  for (ITraceSink* sink : sinks_) sink->on_launch(data.correlationId, kernel, sizes);
}

std::span<std::uint8_t> CuptiHooks::lend_buffer() {
  const double records = records_per_us_ * static_cast<double>(delay_.load().count());
  const auto bytes = 1024 * static_cast<std::size_t>(std::clamp(
                                records * sizeof(CUpti_ActivityKernel9) / 1024, 1.0, 32.0));
  // A profiler that takes over is handed the buffers that are out, and will `free` them.
  auto* const buffer = static_cast<std::uint8_t*>(std::malloc(bytes));
  last_heard_ = Deadline::clock::now();
  const std::lock_guard lock{lent_mutex_};
  lent_[buffer] = bytes;
  lent_bytes_ += bytes;
  return {buffer, bytes};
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
  if (records.size() > 1) {
    const auto [first, last] = std::ranges::minmax(records, {}, &LaunchRecord::start_ns);
    records_per_us_ = 1e3 * static_cast<double>(records.size() - 1) /
                      static_cast<double>(last.start_ns - first.start_ns + 1);
  }
  if (has_sinks_) {
    const std::shared_lock lock{sinks_mutex_};
    for (ITraceSink* sink : sinks_) sink->on_records(records);
  }
  last_heard_ = Deadline::clock::now();
  const std::lock_guard lock{lent_mutex_};
  if (const auto ours = lent_.extract(buffer)) {
    lent_bytes_ -= ours.mapped();
    if (kept_) {
      kept_->push_back(buffer);
    } else {
      std::free(buffer);
    }
  }
}

void CuptiHooks::keep_buffers_during(const std::function<void()>& write) {
  std::unique_lock lock{lent_mutex_};
  const std::vector<std::uint8_t*>& kept = kept_.emplace();
  lock.unlock();
  write();
  lock.lock();
  for (std::uint8_t* buffer : kept) std::free(buffer);
  kept_.reset();
}

bool CuptiHooks::has_lent() const {
  const std::lock_guard lock{lent_mutex_};
  return !lent_.empty();
}

std::size_t CuptiHooks::largest_lent_bytes() const {
  const std::lock_guard lock{lent_mutex_};
  std::size_t largest = 0;
  for (const auto& [buffer, bytes] : lent_) largest = std::max(largest, bytes);
  return largest;
}

bool CuptiHooks::is_backed_up() const {
  constexpr std::size_t most_bytes = 32 << 20;
  const std::lock_guard lock{lent_mutex_};
  return lent_bytes_ > most_bytes;
}

}  // namespace launchfit::detail::inline service
