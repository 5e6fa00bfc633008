#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include <launchfit/errors.hpp>
#include "service/device/cuda_driver.hpp"
#include "service/device/cupti_hooks.hpp"
#include "service/device/shared_library.hpp"

namespace launchfit::detail {
namespace {

CuptiLibrary load_cupti() {
  const std::string file = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  const SharedLibrary library{"CUPTI library",
                              {file, LAUNCHFIT_CUPTI_FOLDER "/" + file},
                              "add its folder in the CUDA Toolkit to LD_LIBRARY_PATH"};
  CuptiLibrary cupti;
  library.need(cupti.result_text, "cuptiGetResultString");
  library.need(cupti.subscribe, "cuptiSubscribe");
  library.need(cupti.enable_callback, "cuptiEnableCallback");
  library.need(cupti.register_buffers, "cuptiActivityRegisterCallbacks");
  library.need(cupti.enable, "cuptiActivityEnable");
  library.need(cupti.disable, "cuptiActivityDisable");
  library.need(cupti.flush, "cuptiActivityFlushAll");
  library.need(cupti.next_record, "cuptiActivityGetNextRecord");
  library.need(cupti.finalize, "cuptiFinalize");
  return cupti;
}

/// The process's one subscription to CUPTI, which all its services share.
class Session {
 public:
  /// Never destroyed, since CUPTI may call back until the process ends.
  static Session& get() {
    static auto* const session = new Session;
    return *session;
  }

  void add(ITraceSink& sink) {
    const CaptureRelaxed relaxed{CudaDriver::get()};
    const std::lock_guard lock{mutex_};
    if (state_ == State::Exiting) throw DeviceError("the process is ending");
    if (state_ == State::Detached) attach();
    if (state_ == State::Attached) {
      check(cupti_.register_buffers(lend_buffer, take_back), "setting up its buffers");
      check(cupti_.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "starting to trace");
      listen(CuptiHooks::launch_calls(), true);
      state_ = State::Tracing;
    }
    hooks_.add(sink);
    ++users_;
  }

  void remove(ITraceSink& sink) {
    hooks_.remove(sink);
    const std::lock_guard lock{mutex_};
    if (--users_ > 0 || state_ != State::Tracing) return;
    const CaptureRelaxed relaxed{CudaDriver::get()};
    listen(CuptiHooks::launch_calls(), false);
    cupti_.disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    state_ = State::Attached;
  }

  void flush() {
    const std::lock_guard lock{mutex_};
    if (state_ != State::Tracing) return;
    const CaptureRelaxed relaxed{CudaDriver::get()};
    cupti_.flush(0);
  }

  bool release() {
    const std::lock_guard lock{mutex_};
    if (state_ != State::Attached) return true;
    const CudaDriver& driver = CudaDriver::get();
    const CaptureRelaxed relaxed{driver};
    cupti_.flush(0);
    if (!hooks_.is_safe_to_detach()) return false;

    listen({&CuptiHooks::detaching_call, 1}, true);
    CuptiHooks::arm_detaching();
    CUcontext any = nullptr;
    driver.current_context(&any);
    if (CuptiHooks::disarm_detaching()) {
      state_ = State::Detached;
      return true;
    }
    listen({&CuptiHooks::detaching_call, 1}, false);
    return false;
  }

 private:
  enum class State { Detached, Attached, Tracing, Exiting };

  void attach() {
    if (cupti_.finalize == nullptr) cupti_ = load_cupti();
    keep_loaded(reinterpret_cast<void*>(on_call));
    const CUptiResult subscribed = cupti_.subscribe(&subscriber_, on_call, nullptr);
    if (subscribed == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      throw DeviceError("a profiler or debugger holds CUPTI");
    }
    check(subscribed, "starting");
    state_ = State::Attached;
    listen(CuptiHooks::graph_calls(), true);
    for (const CUpti_CallbackId event :
         {CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED, CUPTI_CBID_RESOURCE_GRAPHEXEC_DESTROY_STARTING}) {
      cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, event);
    }
    // Registered after CUPTI's own clean-up, so that it runs first.
    if (std::exchange(process_, ::getpid()) == 0) std::atexit(before_exit);
  }

  void listen(std::span<const CUpti_CallbackId> calls, bool on) {
    for (const CUpti_CallbackId call : calls) {
      cupti_.enable_callback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, call);
    }
  }

  void check(CUptiResult result, const char* action) const {
    if (result == CUPTI_SUCCESS) return;
    const char* name = "an error";
    cupti_.result_text(result, &name);
    throw DeviceError(fmt::format("CUPTI answered {} when {}", name, action));
  }

  /// A service may outlive `main`, and its thread must not call into a library that has shut down.
  static void before_exit() {
    Session& session = get();
    if (session.process_ != ::getpid()) return;
    const std::lock_guard lock{session.mutex_};
    session.state_ = State::Exiting;
  }

  static void on_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                      const void* details) {
    get().hooks_.on_call(domain, call, details);
  }

  static void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    const std::span<std::uint8_t> lent = get().hooks_.lend_buffer();
    *buffer = lent.data();
    *bytes = lent.size();
    *most_records = 0;
  }

  static void take_back(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                        std::size_t /*bytes*/, std::size_t used_bytes) {
    get().hooks_.take_back(buffer, used_bytes);
  }

  std::mutex mutex_;
  State state_ = State::Detached;
  int users_ = 0;
  pid_t process_ = 0;
  CuptiLibrary cupti_;
  CuptiHooks hooks_{cupti_};
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

class CuptiTracer final : public ITracer {
 public:
  void start(ITraceSink& sink) override {
    Session::get().add(sink);
    sink_ = &sink;
  }
  void poll() override { Session::get().flush(); }
  void stop() override { Session::get().remove(*sink_); }
  bool release() override { return Session::get().release(); }
  [[nodiscard]] bool thread_is_capturing() const override {
    return CuptiHooks::thread_is_capturing();
  }

 private:
  ITraceSink* sink_ = nullptr;
};

}  // namespace

std::unique_ptr<ITracer> make_cupti_tracer() { return std::make_unique<CuptiTracer>(); }

}  // namespace launchfit::detail
