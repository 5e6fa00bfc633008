#pragma once

#include <cupti.h>

#include <algorithm>
#include <array>
#include <string_view>

#include <launchfit/launch_configuration.hpp>

// Reads the driver calls that CUPTI reports.

namespace launchfit::detail::inline gpu {

inline constexpr auto launch_calls = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz});

inline bool is_launch(CUpti_CallbackId call) {
  return std::ranges::find(launch_calls, call) != launch_calls.end();
}

// These go by name, since the CUPTI that is loaded may know calls that its headers here do not.
inline bool begins_capture(std::string_view call) {
  return call.starts_with("cuStreamBeginCapture") || call.starts_with("cuStreamBeginRecapture");
}
inline bool ends_capture(std::string_view call) { return call.starts_with("cuStreamEndCapture"); }

/// One of the `launch_calls`. It points into the caller's memory.
struct LaunchCall {
  CUfunction function = nullptr;  ///< Or a `CUkernel`.
  Launch sizes{};
  void** arguments = nullptr;
  void** extra = nullptr;
  bool is_cooperative = false;
  bool has_clusters = false;
};

template <typename Sizes>
Launch sizes_in(const Sizes& launch) {
  return {{static_cast<int>(launch.gridDimX), static_cast<int>(launch.gridDimY),
           static_cast<int>(launch.gridDimZ), static_cast<int>(launch.blockDimX),
           static_cast<int>(launch.blockDimY), static_cast<int>(launch.blockDimZ)},
          static_cast<int>(launch.sharedMemBytes)};
}

inline LaunchCall extended_launch(const cuLaunchKernelEx_params& call) {
  if (call.config == nullptr) return {};
  LaunchCall launch{call.f, sizes_in(*call.config), call.kernelParams, call.extra};
  for (unsigned i = 0; call.config->attrs != nullptr && i < call.config->numAttrs; ++i) {
    const auto& [id, padding, value] = call.config->attrs[i];
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.is_cooperative = value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      launch.has_clusters = value.clusterDim.x * value.clusterDim.y * value.clusterDim.z > 1;
  }
  return launch;
}

/// A call's per-thread-stream twin has parameters of the same layout.
inline LaunchCall launch_of_call(CUpti_CallbackId call, const void* parameters) {
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
      return extended_launch(*static_cast<const cuLaunchKernelEx_params*>(parameters));
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz: {
      const auto& launch = *static_cast<const cuLaunchCooperativeKernel_params*>(parameters);
      return {launch.f, sizes_in(launch), launch.kernelParams, nullptr, /*is_cooperative=*/true};
    }
    default: {
      const auto& launch = *static_cast<const cuLaunchKernel_params*>(parameters);
      return {launch.f, sizes_in(launch), launch.kernelParams, launch.extra};
    }
  }
}

}  // namespace launchfit::detail::inline gpu
