#pragma once

#include <chrono>

#include "gpu/cuda_driver.hpp"

// Whether the host is leaving CUDA alone, as it must while CUPTI attaches or lets go.

namespace launchfit::detail::inline service {

/// Whether, within `patience`, 10 ms pass in which the process's other threads hardly run.
bool other_threads_rest(std::chrono::milliseconds patience);

/// Whether all the work that the process has given its GPUs ends within `patience`. It holds up no
/// launch. Ask only while other threads rest: like any wait for a whole context, it spoils a graph
/// capture that is open on a non-blocking stream.
bool gpus_drain(const CudaDriver& driver, std::chrono::milliseconds patience);

}  // namespace launchfit::detail::inline service
