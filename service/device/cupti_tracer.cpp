#include "service/device/cupti_session.hpp"

namespace launchfit::detail::inline service {
namespace {

class CuptiTracer final : public ITracer {
 public:
  CuptiTracer() { session_.join(); }
  CuptiTracer(const CuptiTracer&) = delete;
  CuptiTracer& operator=(const CuptiTracer&) = delete;
  ~CuptiTracer() override { session_.leave(); }

  void start(ITraceSink& sink) override {
    session_.add(sink);
    sink_ = &sink;
  }
  void poll(std::chrono::microseconds delay) override { session_.flush(delay); }
  void stop() override { session_.remove(*sink_); }
  bool drain() override { return session_.drain(); }
  [[nodiscard]] bool thread_is_capturing() const override {
    return CuptiHooks::thread_is_capturing();
  }

 private:
  CuptiSession& session_ = CuptiSession::get();
  ITraceSink* sink_ = nullptr;
};

}  // namespace

std::unique_ptr<ITracer> make_cupti_tracer() { return std::make_unique<CuptiTracer>(); }

}  // namespace launchfit::detail::inline service
