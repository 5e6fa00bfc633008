#pragma once

#include <chrono>
#include <thread>

namespace launchfit::test {

/// Whether `condition` comes true. The deadline is there only so that a failure ends.
template <typename Condition>
bool eventually(const Condition& condition,
                std::chrono::microseconds pause = std::chrono::milliseconds{2}) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{20};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace launchfit::test
