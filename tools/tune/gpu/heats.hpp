#pragma once

#include <map>

#include "tools/tune/gpu/gpu_arrays.hpp"
#include "tools/tune/workers/messages.hpp"

namespace launchfit::tools {

/// Starts the driver, and opens no context. Throws DeviceError, or InputError for a bad ordinal.
GpuFound find_gpu(int ordinal);

/// All that the GPU's worker does. After a DeviceError it is of no more use.
class Heats {
 public:
  /// `announce` is called before each thing that an entrant could make fail or hang.
  Heats(const Setup& setup, std::function<void(std::size_t entrant)> announce);

  [[nodiscard]] const detail::DeviceDescription& device() const { return device_; }

  HeatResult hold(const Heat& heat);

 private:
  /// An entrant that is loaded, checked and warm.
  struct Runner {
    std::unique_ptr<detail::LoadedModule> module{};
    Launch launch{};
    std::vector<std::vector<std::byte>> arguments{};
    detail::GpuQueue::Graph batch{};
    int launches_per_batch = 1;
    int batches_per_round = 1;
    double first_us = 0;
    EntrantResult result{};
  };

  Runner admit(const Entrant& entrant, std::size_t position, std::vector<std::string>& notices);
  std::optional<std::string> load(Runner& runner, const Entrant& entrant,
                                  std::vector<std::string>& notices) const;
  void record_batch(Runner& runner) const;
  void race(const Heat& heat, const std::vector<Runner*>& runners, HeatResult& result);

  std::function<void(std::size_t)> announce_;
  const detail::Instance instance_;
  const Space space_ = instance_.space();
  const int ordinal_;
  const detail::DeviceScope scope_;
  const std::unique_ptr<detail::IPlatform> platform_ = detail::make_cuda_platform();
  const detail::DeviceDescription device_ = platform_->describe(ordinal_);
  const detail::GpuQueue queue_;
  GpuArrays arrays_;
  std::map<detail::Point, Runner> runners_;  ///< Of the last heat, whose best is in the next.
  detail::Random random_;
};

}  // namespace launchfit::tools
