#pragma once

#include "survey/replay/address_space.hpp"
#include "survey/replay/memory_tools.hpp"
#include "survey/replay/messages.hpp"

namespace launchfit::detail::inline survey {

/// A captured launch on a worker's GPU. It keeps images of all its memory, end to end: as it was
/// before the launch, and as the launch's own sizes leave it. Failures throw DeviceError or
/// OutOfGpuMemory.
class LoadedCapture {
 public:
  /// The launch's address ranges must be mapped. Also throws InputError.
  LoadedCapture(CapturedLaunch launch, const GpuQueue& queue, const MemoryTools& tools,
                CUdevice device);

  /// Replays the launch at its own sizes. The reply has a fault unless that gives what the program
  /// got.
  ReplayReply reproduce();

  /// Makes later checks use that disturbance too. The reply has a fault, and they do not, if the
  /// own sizes then do too little, or not the same twice.
  ReplayReply disturb(words::Disturbance disturbance);
  [[nodiscard]] words::Disturbance disturbance() const { return disturbance_; }

  [[nodiscard]] words::Difference check(const Launch& sizes);

  /// In alternation. Each launch starts from the captured memory.
  [[nodiscard]] std::vector<std::vector<double>> times_us(std::span<const Launch> sizes,
                                                          int rounds);

 private:
  /// Memory that the kernel uses, and its place in an image.
  struct Span {
    Region live;
    std::size_t offset;
  };

  void lay_out();
  void upload(const GpuMemory& image, bool is_after) const;
  void restore(CUdeviceptr image) const;
  void launch(const Launch& sizes);
  /// Leaves the image of the result in `result`, and gives that of its start.
  Region run(const Launch& sizes, words::Disturbance disturbance, const GpuMemory& result);
  words::Difference run_against(const Launch& sizes, words::Disturbance disturbance,
                                const GpuMemory& expected, const Allowance& allowance);
  void widen_tolerance(const words::Difference& of_own_runs);
  [[nodiscard]] GpuMemory new_image() const;
  [[nodiscard]] KernelRoom room() const;

  const CudaDriver& driver_ = CudaDriver::get();
  CapturedLaunch launch_;
  const GpuQueue& queue_;
  const MemoryTools& tools_;
  CUdevice device_;
  LoadedModule module_;
  CUkernel kernel_ = module_.kernel_named(launch_.symbol.c_str());
  std::vector<Span> spans_;
  std::vector<std::size_t> region_offsets_;
  std::size_t image_bytes_ = 0;
  GpuMemory before_, expected_, disturbed_, expected_if_disturbed_, result_;
  words::Disturbance disturbance_ = words::Disturbance::None;
  words::Count changed_words_ = 0;
  Allowance allowance_;
};

}  // namespace launchfit::detail::inline survey
