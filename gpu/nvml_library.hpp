#pragma once

#include <cstdint>

#include "gpu/shared_library.hpp"

namespace launchfit::detail::inline gpu {

/// The part of NVML's binary interface that is used here, since toolkits often come without nvml.h.
/// Making one throws DeviceError if there is no NVML.
struct NvmlLibrary {
  static constexpr int success = 0;
  static constexpr int not_found = 6;
  static constexpr int buffer_too_small = 7;

  struct Utilization {
    unsigned gpu, memory;
  };
  struct Process {
    unsigned id;
    std::uint64_t memory_bytes;
    unsigned gpu_instance, compute_instance;
  };
  struct ProcessSample {
    unsigned id;
    std::uint64_t time_us;
    unsigned sm, memory, encoder, decoder;
  };
  using ListProcesses = int (*)(void*, unsigned*, Process*);

  /// Starts NVML, for the rest of the process, and gives its handle of the GPU with that CUDA
  /// ordinal.
  [[nodiscard]] void* open(int ordinal) const;
  /// Throws DeviceError naming `action` and the error, unless `status` is success.
  void check(int status, std::string_view action) const;

  SharedLibrary library{"NVML library", "libnvidia-ml.so.1", "it comes with the driver"};
  int (*start)() = library.need("nvmlInit_v2");
  int (*find_device)(const char*, void**) = library.need("nvmlDeviceGetHandleByUUID");
  const char* (*error_text)(int) = library.need("nvmlErrorString");
  int (*utilization)(void*, Utilization*) = library.need("nvmlDeviceGetUtilizationRates");
  int (*millijoules)(void*,
                     unsigned long long*) = library.need("nvmlDeviceGetTotalEnergyConsumption");
  ListProcesses processes = library.need("nvmlDeviceGetComputeRunningProcesses_v3");
  ListProcesses mps_clients = library.find("nvmlDeviceGetMPSComputeRunningProcesses_v3");
  int (*process_samples)(void*, ProcessSample*, unsigned*,
                         std::uint64_t) = library.need("nvmlDeviceGetProcessUtilization");
};

}  // namespace launchfit::detail::inline gpu
