#include "gpu/cuda_driver.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <bit>
#include <memory>
#include <span>

#include <launchfit/errors.hpp>
#include "gpu/fork_state.hpp"
#include "support/join.hpp"

namespace launchfit::detail::inline gpu {
namespace {

CudaDriver start() {
  CudaDriver driver;
  const decltype(&cuInit) init = driver.library.need("cuInit");
  const decltype(&cuDeviceGetCount) device_count = driver.library.need("cuDeviceGetCount");
  const decltype(&cuDeviceGet) device_at = driver.library.need("cuDeviceGet");

  const CUresult started = init(0);
  // This is how the driver answers a child whose parent had started it.
  if (started == CUDA_ERROR_NOT_INITIALIZED) throw_fork_error();
  int count = 0;
  if (started != CUDA_ERROR_NO_DEVICE) {
    driver.check(started, "starting the CUDA driver (does nvidia-smi work?)");
    driver.check(device_count(&count), "counting GPUs");
  }
  if (count == 0) throw DeviceError("no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    driver.check(device_at(&driver.devices.emplace_back(), ordinal), "listing GPUs");
  }
  return driver;
}

}  // namespace

SharedLibrary driver_library() {
  return {"CUDA driver", "libcuda.so.1", "run on a machine with an NVIDIA GPU and its driver"};
}

const CudaDriver& CudaDriver::get() {
  if (forked_too_late.load(std::memory_order_relaxed)) throw_fork_error();
  // No guarded static: a fork could leave its guard held. Threads that race here all start the
  // driver, which is harmless, and the winner's table stays until the process ends.
  static std::atomic<const CudaDriver*> started{nullptr};
  const CudaDriver* driver = started.load(std::memory_order_acquire);
  if (driver != nullptr) return *driver;

  watch_for_late_forks();
  auto fresh = std::make_unique<const CudaDriver>(start());
  note_cuda_started();
  return started.compare_exchange_strong(driver, fresh.get()) ? *fresh.release() : *driver;
}

void CudaDriver::check(int result, std::string_view action) const {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  error_name(static_cast<CUresult>(result), &name);
  throw DeviceError(
      fmt::format("{} failed with {} ({})", action, name == nullptr ? "an error" : name, result));
}

std::optional<CUdevice> CudaDriver::thread_device() const {
  // Asking for the device of no context would show as an error in the host's compute-sanitizer.
  CUcontext context = nullptr;
  check(current_context(&context), "finding the current GPU");
  if (context == nullptr) return std::nullopt;
  CUdevice device{};
  check(context_device(&device), "finding the current GPU");
  return device;
}

CUcontext CudaDriver::live_context() const {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  check(current_context(&context), "finding the current GPU");
  return context != nullptr && context_id(context, &id) == CUDA_SUCCESS ? context : nullptr;
}

std::string CudaDriver::uuid_of(CUdevice device) const {
  CUuuid id{};
  check(device_uuid(&id, device), "reading the GPU's UUID");
  const auto bytes = std::bit_cast<std::array<unsigned char, 16>>(id);
  const std::span uuid{bytes};
  return fmt::format("{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", fmt::join(uuid.first(4), ""),
                     fmt::join(uuid.subspan(4, 2), ""), fmt::join(uuid.subspan(6, 2), ""),
                     fmt::join(uuid.subspan(8, 2), ""), fmt::join(uuid.last(6), ""));
}

void CudaDriver::require_survey_calls() const {
  // This is the newest of them.
  if (function_parameter == nullptr)
    throw DeviceError("the CUDA driver is too old for a survey; update it to CUDA 12.4 or later");
}

bool CudaProbe::has_started() const {
  int count = 0;
  return device_count_(&count) != CUDA_ERROR_NOT_INITIALIZED;
}

DeviceScope::DeviceScope(const CudaDriver& driver, CUdevice device) : driver_(driver) {
  // After cudaDeviceReset a context is still current, but dead until it is retained again.
  if (driver.live_context() != nullptr && driver.thread_device() == device) return;
  // Never released, or the context that the host is about to use would be destroyed.
  CUcontext primary = nullptr;
  driver.check(driver.retain_primary_context(&primary, device), "opening the GPU");
  driver.check(driver.push_context(primary), "opening the GPU");
  pushed_ = true;
}

DeviceScope::~DeviceScope() {
  CUcontext popped = nullptr;
  if (pushed_) driver_.pop_context(&popped);
}

}  // namespace launchfit::detail::inline gpu
