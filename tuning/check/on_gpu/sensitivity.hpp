#pragma once

#include "tuning/check/on_gpu/inspector.hpp"

namespace launchfit::detail::inline tuning {

struct RealArray {
  Region data{};
  ElementType type{};
};

/// An absolute tolerance for each element of `output`, as an `inspection::Coarse`.
///
/// It calls `run` 18 times, which must launch a kernel that writes `output` from `inputs`, and
/// perturbs those in between. They end as they were. If the GPU has no room for copies of them, it
/// goes by the expected values alone.
GpuMemory measure_allowances(const Inspector& inspector, const RealArray& output,
                             CUdeviceptr expected, std::span<const RealArray> inputs,
                             const std::function<void()>& run);

}  // namespace launchfit::detail::inline tuning
