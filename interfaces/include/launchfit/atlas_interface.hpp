#pragma once

// The global names of ATLAS's interface, for a framework that defines GPUKernelSizeOptimizerSvc
// itself. Other code can include <launchfit/atlas.hpp>, which defines that name too.

#include <launchfit/optimizer.hpp>

using CUDAKernelLaunchConfiguration = launchfit::LaunchConfiguration;
using IGPUKernelSizeOptimizer = launchfit::IKernelSizeOptimizer;
