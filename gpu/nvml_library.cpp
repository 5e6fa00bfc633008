#include "gpu/nvml_library.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <bit>
#include <span>

#include <launchfit/errors.hpp>
#include "gpu/cuda_driver.hpp"

namespace launchfit::detail::inline gpu {

namespace {

std::string uuid_text(std::span<const unsigned char, 16> uuid) {
  return fmt::format("{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", fmt::join(uuid.first(4), ""),
                     fmt::join(uuid.subspan(4, 2), ""), fmt::join(uuid.subspan(6, 2), ""),
                     fmt::join(uuid.subspan(8, 2), ""), fmt::join(uuid.last(6), ""));
}

}  // namespace

void* NvmlLibrary::open(int ordinal) const {
  const CudaDriver& driver = CudaDriver::get();
  CUuuid bytes{};
  driver.check(driver.device_uuid(&bytes, driver.devices.at(static_cast<std::size_t>(ordinal))),
               "reading the GPU's UUID");
  const std::string uuid = uuid_text(std::bit_cast<std::array<unsigned char, 16>>(bytes));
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
