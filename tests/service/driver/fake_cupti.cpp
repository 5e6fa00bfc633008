#include "tests/service/driver/fake_cupti.hpp"

#include <cupti.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "tests/service/driver/fake_driver.hpp"

namespace fake = launchfit::test::fake;

namespace {

using Record = CUpti_ActivityKernel9;

struct Buffer {
  std::uint8_t* bytes;
  std::size_t size;
  std::size_t used = 0;
  bool is_complete = true;
  std::thread::id writer{};
};

struct Library {
  fake::CuptiState state;
  std::recursive_mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* user = nullptr;
  std::set<CUpti_CallbackId> enabled;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::deque<Buffer> buffers;
  bool has_buffers_per_thread = true;
  std::size_t dropped = 0;
  std::uint32_t launches = 0;
  std::atomic<bool> is_torn_down{false};
  // The last is newer than the headers.
  const std::map<CUpti_CallbackId, const char*> names{
      {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, "cuStreamBeginCapture_v2"},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, "cuStreamEndCapture"},
      {CUPTI_DRIVER_TRACE_CBID_SIZE + 40, "cuStreamBeginRecaptureToGraph"}};
};

Library& library() {
  static auto* const one = new Library;
  return *one;
}

void require(bool condition, const char* fault) {
  if (condition) return;
  std::fprintf(stderr, "CUPTI would crash or hang: %s\n", fault);
  std::abort();
}

/// Every call attaches.
std::unique_lock<std::recursive_mutex> enter() {
  std::unique_lock lock{library().mutex};
  require(!library().is_torn_down, "it is called after its clean-up");
  pid_t nobody = 0;
  library().state.attached_in.compare_exchange_strong(nobody, ::getpid());
  require(library().state.attached_in == ::getpid(), "its thread is in the parent");
  return lock;
}

void write(const Record& record) {
  Library& all = library();
  if (all.request == nullptr) {
    ++all.dropped;
    return;
  }
  if (all.buffers.empty() || all.buffers.back().used + sizeof record > all.buffers.back().size) {
    Buffer fresh{};
    std::size_t most_records = 0;
    all.request(&fresh.bytes, &fresh.size, &most_records);
    require(fresh.bytes != nullptr, "a buffer is declined");
    ++all.state.buffers_held;
    all.buffers.push_back(fresh);
  }
  Buffer& buffer = all.buffers.back();
  buffer.writer = std::this_thread::get_id();
  *reinterpret_cast<Record*>(buffer.bytes +
                             std::exchange(buffer.used, buffer.used + sizeof record)) = record;
}

void announce(CUpti_CallbackId call, CUpti_CallbackData data) {
  if (!library().enabled.contains(call)) return;
  CUresult success = CUDA_SUCCESS;
  data.functionReturnValue = &success;
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    library().callback(library().user, CUPTI_CB_DOMAIN_DRIVER_API, call, &data);
  }
}

}  // namespace

fake::CuptiState& fake::cupti() { return library().state; }

void fake::call_driver(const char* name) {
  const std::lock_guard lock{library().mutex};
  CUpti_CallbackData data{};
  data.functionName = name;
  for (const auto& [call, known] : library().names) {
    if (std::string_view{known} == name) announce(call, data);
  }
}

void fake::launch_kernel(bool ends) {
  const std::lock_guard lock{library().mutex};
  const cuLaunchKernel_params parameters{};
  CUpti_CallbackData data{};
  data.functionParams = &parameters;
  data.symbolName = "kernel";
  data.correlationId = ++library().launches;
  announce(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, data);
  Record record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.correlationId = data.correlationId;
  record.start = std::uint64_t{10'000} * data.correlationId;
  if (!cupti().records_kernels) return;
  write(record);
  if (!ends) library().buffers.back().is_complete = false;
}

void fake::end_kernels() {
  const std::lock_guard lock{library().mutex};
  for (Buffer& buffer : library().buffers) buffer.is_complete = true;
}

// The names are CUPTI's.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "A_FAKE_ERROR";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* user) {
  const auto lock = enter();
  if (fake::cupti().is_subscribed.exchange(true))
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  library().callback = callback;
  library().user = user;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&library());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  const auto lock = enter();
  fake::cupti().is_subscribed = false;
  library().enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  require(!fake::has_started(), "it is detached while CUDA is in use");
  cuptiUnsubscribe(nullptr);
  fake::cupti().attached_in = 0;
  fake::cupti().has_recorded_kernels = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t call,
                                 const char** name) {
  if (!library().names.contains(call)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = library().names.at(call);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t on, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId call) {
  const auto lock = enter();
  library().enabled.erase(call);
  if (on != 0) library().enabled.insert(call);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute which, std::size_t* /*bytes*/,
                                      void* value) {
  const auto lock = enter();
  if (which == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER) {
    require(library().request == nullptr, "its kind of buffer changes while buffers are in use");
    library().has_buffers_per_thread = *static_cast<std::uint8_t*>(value) != 0;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const auto lock = enter();
  library().request = request;
  library().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const auto lock = enter();
  require(kind != CUPTI_ACTIVITY_KIND_KERNEL,
          "serial kernel records hold up other threads for good");
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    fake::cupti().records_kernels = true;
    fake::cupti().has_recorded_kernels = true;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  const auto lock = enter();
  Record record{};
  record.kind = kind;
  write(record);
  if (fake::cupti().returns_buffers_during_dumps && !library().buffers.empty()) {
    // Freeing overwrites a block's first bytes.
    const std::span start{library().buffers.back().bytes, 16};
    const std::vector before(start.begin(), start.end());
    cuptiActivityFlushAll(0);
    require(std::ranges::equal(start, before), "a buffer is freed while a record is written to it");
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  const auto lock = enter();
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) fake::cupti().records_kernels = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flag*/) {
  const auto lock = enter();
  // Its clean-up is registered late, and lasts long enough for a thread to call during it.
  if (++fake::cupti().flushes == 5) {
    std::atexit([] {
      library().is_torn_down = true;
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
    });
  }
  for (auto& buffers = library().buffers; !buffers.empty() && buffers.front().is_complete;) {
    const Buffer buffer = buffers.front();
    buffers.pop_front();
    require(!library().has_buffers_per_thread || buffer.writer == std::this_thread::get_id(),
            "another thread's own buffer is flushed");
    --fake::cupti().buffers_held;
    library().complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* const next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  const auto lock = enter();
  *dropped = std::exchange(library().dropped, 0);
  return CUPTI_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
