#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "service/device/platform.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {

ExitStatus device(const DeviceArguments& arguments) {
  const auto cuda = make_cuda_platform();
  if (arguments.index >= cuda->device_count()) {
    throw InputError(fmt::format("--index is {}, but the visible GPUs are 0 to {}", arguments.index,
                                 cuda->device_count() - 1));
  }
  const DeviceDescription gpu = cuda->describe(arguments.index);
  if (arguments.json) {
    fmt::print("{}", format_device_description(gpu));
    return Done;
  }
  print_table({
      {"name", gpu.name},
      {"compute capability", gpu.key().capability},
      {"SMs", std::to_string(gpu.sm_count)},
      {"per SM",
       fmt::format("{} threads, {} blocks, {} registers, {} bytes shared", gpu.max_threads_per_sm,
                   gpu.max_blocks_per_sm, gpu.registers_per_sm, gpu.shared_bytes_per_sm)},
      {"per block",
       fmt::format("{} threads, {} bytes shared ({} on request)", gpu.max_threads_per_block,
                   gpu.shared_bytes_per_block, gpu.shared_bytes_per_block_opt_in)},
      {"memory",
       fmt::format("{} MiB, with {} KiB of L2", gpu.memory_bytes >> 20U, gpu.l2_bytes / 1024)},
      {"cooperative launches", gpu.cooperative_launch != 0 ? "yes" : "no"},
      {"clusters", gpu.cluster_launch != 0 ? "yes" : "no"},
  });
  return Done;
}

}  // namespace launchfit::tools
