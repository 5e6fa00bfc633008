#pragma once

#include <launchfit/optimizer.hpp>

// What this example's framework asks of a plugin.
extern "C" {

/// Called in the parent, before the fork.
[[gnu::visibility("default")]] void tool_initialize(launchfit::IKernelSizeOptimizer& optimizer);

/// Called in a worker. True if the event came out right.
[[gnu::visibility("default")]] bool tool_execute(const launchfit::IKernelSizeOptimizer& optimizer,
                                                 int event);
}
