#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "service/device/exclusive_call.hpp"
#include "service/device/timing.hpp"

namespace launchfit::detail::inline service {
namespace {

/// Events are reused and never destroyed: their context may go first, as in cudaDeviceReset.
class EventStopwatch final : public IStopwatch {
 public:
  bool is_capturing(CUstream_st* stream) override {
    const CudaDriver& driver = CudaDriver::get();
    // A thread that has made no CUDA call has no context, and so captures nothing by default.
    if (stream == nullptr && !driver.thread_device()) return false;
    CUstreamCaptureStatus status{};
    return driver.stream_is_capturing(stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  void time(CUstream_st* stream, const LaunchRecord& record,
            const std::function<void()>& launch) override {
    const CudaDriver& driver = CudaDriver::get();
    CUcontext context = nullptr;
    driver.current_context(&context);
    std::optional<Pair> pair = context == nullptr ? std::nullopt : take_pair(driver, context);
    const bool started = pair && driver.record_event(pair->start, stream) == CUDA_SUCCESS;
    launch();
    if (!pair) return;
    const bool timed = started && driver.record_event(pair->end, stream) == CUDA_SUCCESS;
    const std::lock_guard lock{mutex_};
    if (timed) {
      arrivals_.push_back({record, *pair, context});
    } else {
      spare_[context].push_back(*pair);
    }
  }

  std::vector<LaunchRecord> collect() override {
    std::unique_lock lock{mutex_};
    for (const Timed& timed : std::exchange(arrivals_, {})) {
      running_[{timed.context, timed.record.stream}].push_back(timed);
    }
    lock.unlock();
    if (running_.empty()) return {};

    const CudaDriver& driver = CudaDriver::get();
    const CaptureRelaxed relaxed{driver};
    std::vector<LaunchRecord> records;
    for (auto& [stream, queue] : running_) {
      for (; !queue.empty(); queue.pop_front()) {
        const CUresult state = driver.query_event(queue.front().pair.end);
        if (state == CUDA_ERROR_NOT_READY) break;
        if (state == CUDA_SUCCESS) read(driver, queue.front(), records);
      }
    }
    std::erase_if(running_, [](const auto& stream) { return stream.second.empty(); });
    return records;
  }

 private:
  struct Pair {
    CUevent start = nullptr;
    CUevent end = nullptr;
  };
  struct Timed {
    LaunchRecord record;
    Pair pair;
    CUcontext context;
  };
  /// The last launch read in a context. The next is placed from it, since floats blur long spans.
  struct Landmark {
    Pair pair;
    std::int64_t start_ns = 0;
  };

  /// Events that are being made, by a call that may outlive the stopwatch.
  struct Order {
    std::shared_ptr<std::vector<Pair>> pairs;
    ExclusiveCall call;
  };

  /// Nothing if none can be had at once. The launch then goes untimed.
  std::optional<Pair> take_pair(const CudaDriver& driver, CUcontext context) {
    constexpr int most_orders = 32;
    std::unique_lock lock{mutex_};
    std::vector<Pair>& spare = spare_[context];
    if (spare.empty() && (orders_.contains(context) || orders_made_ < most_orders)) {
      if (!orders_.contains(context)) {
        orders_.emplace(context, order_pairs(driver, context));
        ++orders_made_;
      }
      const Order order = orders_.at(context);
      lock.unlock();
      const bool has_arrived = order.call.wait_briefly().has_value();
      lock.lock();
      if (has_arrived && !order.pairs->empty()) {
        spare.insert(spare.end(), order.pairs->begin(), order.pairs->end());
        order.pairs->clear();
        orders_.erase(context);
      }
    }
    if (spare.empty()) return std::nullopt;
    const Pair pair = spare.back();
    spare.pop_back();
    return pair;
  }

  static Order order_pairs(const CudaDriver& driver, CUcontext context) {
    const auto pairs = std::make_shared<std::vector<Pair>>();
    const auto make = [&driver, pairs] {
      constexpr std::size_t pairs_in_an_order = 128;
      for (Pair pair; pairs->size() < pairs_in_an_order; pairs->push_back(pair)) {
        for (CUevent* event : {&pair.start, &pair.end}) {
          const CUresult result = driver.create_event(event, CU_EVENT_DEFAULT);
          if (result != CUDA_SUCCESS) return result;
        }
      }
      return CUDA_SUCCESS;
    };
    return {pairs, {driver, context, make}};
  }

  void read(const CudaDriver& driver, Timed timed, std::vector<LaunchRecord>& records) {
    const auto nanoseconds = [&](CUevent from, CUevent to) {
      float milliseconds = 0;
      driver.elapsed_time(&milliseconds, from, to);
      return static_cast<std::int64_t>(1e6 * milliseconds);
    };
    Landmark& landmark = landmarks_[timed.context];
    const Pair done = std::exchange(landmark.pair, timed.pair);
    if (done.start != nullptr) landmark.start_ns += nanoseconds(done.start, timed.pair.start);
    timed.record.start_ns = landmark.start_ns;
    timed.record.end_ns = landmark.start_ns + nanoseconds(timed.pair.start, timed.pair.end);
    records.push_back(timed.record);
    const std::lock_guard lock{mutex_};
    if (done.start != nullptr) spare_[timed.context].push_back(done);
  }

  std::mutex mutex_;
  std::map<CUcontext, std::vector<Pair>> spare_;
  std::vector<Timed> arrivals_;
  std::map<CUcontext, Order> orders_;
  int orders_made_ = 0;

  // The collecting thread's alone.
  std::map<std::pair<CUcontext, std::uint64_t>, std::deque<Timed>> running_;
  std::map<CUcontext, Landmark> landmarks_;
};

}  // namespace

std::unique_ptr<IStopwatch> make_event_stopwatch() { return std::make_unique<EventStopwatch>(); }

}  // namespace launchfit::detail::inline service
