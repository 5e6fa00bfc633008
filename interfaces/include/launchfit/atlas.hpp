#pragma once

// The global names that code written for ATLAS's GPUKernelSizeOptimizerSvc expects.

#include <launchfit/atlas_interface.hpp>

// A plugin that links only launchfit::interfaces has no service header, and needs none.
#if __has_include(<launchfit/service.hpp>)
#include <launchfit/service.hpp>
#else
namespace launchfit {
class Service;
}
#endif

/// ATLAS's name for the service.
using GPUKernelSizeOptimizerSvc = launchfit::Service;
