// The library that the CUDA driver loads into a surveyed program, through CUDA_INJECTION64_PATH.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "gpu/cupti_library.hpp"
#include "service/src/declarations.hpp"
#include "support/background_thread.hpp"
#include "survey/capture/recorder.hpp"

namespace launchfit::detail::inline survey {
namespace {

// Never destroyed, since the program's threads may call the driver until the process ends.
Recorder* recorder = nullptr;
const CuptiLibrary* cupti = nullptr;

pid_t traced_process = 0;
std::atomic<bool> has_ended = false;
thread_local bool is_in_callback = false;

/// No exception may reach the driver.
template <typename Step>
void guarded(const Step& step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    recorder->note_fault(error.what());
  }
}

/// A process may end with no warning, so this is done every so often.
void flush_and_save(std::uint32_t flags) {
  static std::mutex turn;
  const std::lock_guard lock{turn};
  if (has_ended.exchange(flags != 0 || has_ended)) return;
  if (cupti != nullptr) cupti->flush(flags);
  guarded([] { recorder->save(); });
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    guarded([&] { recorder->on_resource(id, *static_cast<const CUpti_ResourceData*>(data)); });
  } else if (!std::exchange(is_in_callback, true)) {
    guarded([&] { recorder->on_call(id, *static_cast<const CUpti_CallbackData*>(data)); });
    is_in_callback = false;
  }
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = std::size_t{1} << 18U;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t used_bytes) {
  CUpti_Activity* activity = nullptr;
  while (used_bytes > 0 && cupti->next_record(buffer, used_bytes, &activity) == CUPTI_SUCCESS) {
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      guarded(
          [&] { recorder->on_kernel(*reinterpret_cast<const CUpti_ActivityKernel9*>(activity)); });
  }
  std::free(buffer);
}

void attach() {
  cupti = new CuptiLibrary;
  CUpti_SubscriberHandle subscriber = nullptr;
  cupti->check(cupti->subscribe(&subscriber, on_callback, nullptr), "subscribing");
  for (const CUpti_CallbackId call : cupti->driver_calls(Recorder::follows))
    cupti->enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
  for (const CUpti_CallbackId event :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING})
    cupti->check(cupti->enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, event),
                 "following modules");
  cupti->share_buffers();
  cupti->check(cupti->register_buffers(lend_buffer, take_buffer), "taking buffers");
  cupti->check(cupti->enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "starting to trace");
}

void start_recording(const char* folder, std::uint64_t most_bytes) {
  recorder = new Recorder{folder, most_bytes};
  traced_process = ::getpid();
  guarded(attach);
  recorder->save();
  std::atexit([] {
    if (::getpid() == traced_process) flush_and_save(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  });
  start_background_thread([] {
    while (!has_ended) {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
      flush_and_save(0);
    }
  }).detach();
}

}  // namespace
}  // namespace launchfit::detail::inline survey

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace launchfit::detail;
  const char* const folder = std::getenv(survey_folder_variable);
  const char* const most_bytes = std::getenv(survey_disk_variable);
  try {
    if (recorder == nullptr && folder != nullptr && most_bytes != nullptr)
      start_recording(folder, std::stoull(most_bytes));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "launchfit: warning: this process is not surveyed: %s\n", error.what());
  }
  return 1;
}
