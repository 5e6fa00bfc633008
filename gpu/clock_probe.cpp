#include "gpu/clock_probe.hpp"

#include <array>

namespace launchfit::detail::inline gpu {
namespace {

/// PTX, so that tuning from C++ needs no compiler. The timer of older GPUs ticks once a
/// microsecond, so the count starts and ends on a tick.
constexpr const char* probe_code = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .global .align 8 .u64 launchfit_cycles_and_ns[2];
.visible .entry launchfit_clock_probe() {
  .reg .pred waits;
  .reg .u64 before, start, now, first, last;
  mov.u64 before, %globaltimer;
TICK:
  mov.u64 start, %globaltimer;
  setp.eq.u64 waits, start, before;
  @waits bra TICK;
  mov.u64 first, %clock64;
COUNT:
  mov.u64 now, %globaltimer;
  sub.u64 now, now, start;
  setp.lt.u64 waits, now, 8000;
  @waits bra COUNT;
  mov.u64 last, %clock64;
  sub.u64 last, last, first;
  st.global.u64 [launchfit_cycles_and_ns], last;
  st.global.u64 [launchfit_cycles_and_ns + 8], now;
  ret;
}
)";

constexpr const char* probing = "measuring the GPU's clock";

}  // namespace

ClockProbe::ClockProbe() {
  driver_.check(driver_.device_attribute(&peak_khz_, CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
                                         driver_.thread_device().value_or(0)),
                probing);
  std::size_t bytes = 0;
  const bool is_loaded =
      driver_.load_library(&library_, probe_code, nullptr, nullptr, 0, nullptr, nullptr, 0) ==
          CUDA_SUCCESS &&
      driver_.find_kernel(&kernel_, library_, "launchfit_clock_probe") == CUDA_SUCCESS &&
      driver_.find_variable(&result_, &bytes, library_, "launchfit_cycles_and_ns") == CUDA_SUCCESS;
  if (!is_loaded) kernel_ = nullptr;
}

ClockProbe::~ClockProbe() {
  if (library_ != nullptr) driver_.unload_library(library_);
}

double ClockProbe::share_of_peak(CUstream stream) const {
  if (kernel_ == nullptr || peak_khz_ <= 0) return 1;
  std::array<std::uint64_t, 2> counts{};
  driver_.check(driver_.launch_kernel(reinterpret_cast<CUfunction>(kernel_), 1, 1, 1, 1, 1, 1, 0,
                                      stream, nullptr, nullptr),
                probing);
  driver_.check(driver_.copy(address_of(counts.data()), result_, sizeof(counts), stream), probing);
  driver_.check(driver_.wait_for_stream(stream), probing);
  const auto [cycles, nanoseconds] = counts;
  return 1e6 * static_cast<double>(cycles) / static_cast<double>(nanoseconds) / peak_khz_;
}

}  // namespace launchfit::detail::inline gpu
