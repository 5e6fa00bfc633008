#include "gpu/power_meter.hpp"

#include <future>
#include <thread>

#include <launchfit/errors.hpp>
#include "support/clock.hpp"

namespace launchfit::detail::inline gpu {

namespace {

/// The counter lags behind a change of load.
constexpr double seconds_to_settle = 0.15;
constexpr double most_seconds_between_moves = 3;

}  // namespace

PowerMeter::PowerMeter(int ordinal) : device_(nvml_.open(ordinal)) { std::ignore = read(); }

PowerMeter::Reading PowerMeter::read() const {
  unsigned long long millijoules = 0;
  nvml_.check(nvml_.millijoules(device_, &millijoules), "reading the GPU's energy counter");
  return {steady_seconds(), static_cast<double>(millijoules) / 1e3};
}

PowerMeter::Reading PowerMeter::next_move(double after) const {
  std::this_thread::sleep_for(std::chrono::duration<double>{after - steady_seconds()});
  const Reading first = read();
  for (Reading last = first; last.seconds < first.seconds + most_seconds_between_moves;) {
    std::this_thread::sleep_for(std::chrono::microseconds{200});
    const Reading now = read();
    if (now.joules != first.joules) return {(last.seconds + now.seconds) / 2, now.joules};
    last = now;
  }
  throw DeviceError("the GPU's energy counter does not move");
}

double PowerMeter::watts_during(const std::function<void()>& work, double seconds) const {
  // On a thread of its own, since NVML may take milliseconds to answer.
  std::future<double> watts = std::async(std::launch::async, [&] {
    const Reading start = next_move(steady_seconds() + seconds_to_settle);
    const Reading end = next_move(start.seconds + seconds);
    return (end.joules - start.joules) / (end.seconds - start.seconds);
  });
  while (watts.wait_for(std::chrono::seconds{0}) != std::future_status::ready) work();
  return watts.get();
}

}  // namespace launchfit::detail::inline gpu
