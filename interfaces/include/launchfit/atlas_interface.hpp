#pragma once

// The global names of ATLAS's interface, for a framework that defines GPUKernelSizeOptimizerSvc
// itself. Other code can include <launchfit/atlas.hpp>, which defines that name too.

#include <launchfit/optimizer.hpp>

/// ATLAS's name for the six sizes.
using CUDAKernelLaunchConfiguration = launchfit::LaunchConfiguration;
/// ATLAS's name for the interface.
using IGPUKernelSizeOptimizer = launchfit::IKernelSizeOptimizer;
