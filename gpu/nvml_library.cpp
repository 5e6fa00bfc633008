#include "gpu/nvml_library.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "gpu/cuda_driver.hpp"

namespace launchfit::detail::inline gpu {

void* NvmlLibrary::open(int ordinal) const {
  const CudaDriver& driver = CudaDriver::get();
  const std::string uuid = driver.uuid_of(driver.devices.at(static_cast<std::size_t>(ordinal)));
  check(start(), "starting");
  void* device = nullptr;
  if (find_device(("GPU-" + uuid).c_str(), &device) != success)
    check(find_device(("MIG-" + uuid).c_str(), &device), "finding the GPU by its UUID");
  return device;
}

void NvmlLibrary::check(int status, std::string_view action) const {
  if (status != success)
    throw DeviceError(fmt::format("NVML answered \"{}\" when {}", error_text(status), action));
}

}  // namespace launchfit::detail::inline gpu
