#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <launchfit/model.hpp>
#include "service/device/described_platform.hpp"
#include "service/variants/store.hpp"
#include "support/text.hpp"
#include "tuning/model/arguments.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit::model {

Device::Device(detail::DeviceDescription description)
    : description_(std::make_shared<const detail::DeviceDescription>(std::move(description))) {}

Device Device::bundled(std::string_view name) {
  for (const auto& [short_name, device] : detail::bundled_descriptions()) {
    if (detail::folded(name) == short_name) return Device{device};
  }
  throw ArgumentError(
      fmt::format("no description of {} is bundled; choose V100, A100 or H100, or read what "
                  "`launchfit device --json` writes",
                  detail::in_quotes(name)));
}

Device Device::read(const std::filesystem::path& file) {
  return Device{detail::read_device_description(file)};
}

Device Device::current(const IKernelSizeOptimizer& service) {
  return Device{detail::store_of(service).target({}).device};
}

const std::string& Device::name() const { return description_->name; }
bool Device::is_recorded() const { return description_->is_recorded; }
int Device::compute_capability() const { return 10 * description_->major + description_->minor; }
int Device::sm_count() const { return description_->sm_count; }
int Device::l2_bytes() const { return description_->l2_bytes; }

Occupancy occupancy(const Device& device, const Block& block) {
  require_at_least("a block's threads", block.threads, 1);
  require_at_least("a block's registers", block.registers, 0);
  require_at_least("a block's shared_bytes", block.shared_bytes, 0);
  const detail::DeviceDescription& limits = device.description();
  constexpr int most_registers = 255;
  if (block.threads > limits.max_threads_per_block || block.registers > most_registers ||
      block.shared_bytes > limits.shared_bytes_per_block_opt_in)
    return {};
  const detail::DescribedKernel kernel{limits, {.registers = block.registers}};
  const int blocks = kernel.blocks_per_sm(block.threads, block.shared_bytes);
  const std::int64_t warps = blocks * pieces(block.threads, limits.warp_size);
  return {blocks, static_cast<double>(warps * limits.warp_size) / limits.max_threads_per_sm};
}

Waves waves(const Device& device, const Block& block, std::int64_t blocks) {
  require_at_least("a grid's blocks", blocks, 1);
  const std::int64_t resident =
      std::int64_t{occupancy(device, block).blocks_per_sm} * device.sm_count();
  if (resident == 0) {
    throw ArgumentError(fmt::format(
        "{} cannot run a block of {} threads, {} registers each and {} shared bytes; make it "
        "smaller",
        detail::in_quotes(device.name()), block.threads, block.registers, block.shared_bytes));
  }
  const std::int64_t count = pieces(blocks, resident);
  return {count, ratio((blocks - 1) % resident + 1, resident),
          ratio(blocks, resident) / static_cast<double>(count)};
}

double l2_share(const Device& device, std::int64_t bytes) {
  require_at_least("a working set's bytes", bytes, 0);
  return bytes <= device.l2_bytes() ? 1 : ratio(device.l2_bytes(), bytes);
}

}  // namespace launchfit::model
