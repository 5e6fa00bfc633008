#pragma once

#include <span>
#include <string_view>

namespace launchfit::stress {

/// A program that must neither crash nor hang. Each run is a process of its own, and its number
/// chooses among variations, such as when the service is made. A wrong result throws.
struct Host {
  std::string_view name;
  void (*run)(int number);
};

std::span<const Host> hosts();

/// Prints the longest look-up under one of the loads. Call it once in a process.
inline constexpr int latency_loads = 12;
void measure_latency(int load);

/// Prints what a settled look-up and launch cost, over a launch in a process with no Launchfit. The
/// two processes take turns. Call it once in a process. Setting 0 has `Learn` off, and shows the
/// method's own error. In the others the service is made before and after CUDA starts.
inline constexpr int cost_settings = 3;
void measure_launch_cost(int setting);

/// Both print a table of times over the occupancy size's.
void measure_changed_work();
void measure_borrowing();

}  // namespace launchfit::stress
