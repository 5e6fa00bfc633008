#include <spdlog/fmt/fmt.h>

#include <atomic>
#include <thread>

#include "profiles/src/bands.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tuning/jit/compile_inputs.hpp"
#include "tuning/jit/includes.hpp"
#include "tuning/jit/module_table.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit {

using namespace detail;

struct KernelCode::Parts {
  Parts(const IKernelSizeOptimizer& service, std::string source)
      : store(store_of(service)),
        common{std::filesystem::absolute("source.cu").string(), std::move(source)} {
    common = job_with(common, find_includes(common.path, common.text, {}));
  }

  [[nodiscard]] CompileJob job_for(const std::string& kernel) const {
    const DeviceDescription& device = store.target({}).device;
    CompileJob job = common;
    job.kernels = {kernel};
    job.options = {"--device-as-default-execution-space",
                   "--gpu-architecture=" + architecture_of(device.major, device.minor)};
    return job;
  }

  IVariantStore& store;
  CompileJob common;
  ModuleTable modules;
};

KernelCode::KernelCode(const IKernelSizeOptimizer& service, std::string source)
    : parts_(std::make_shared<Parts>(service, std::move(source))) {}

CompiledVariant KernelCode::load(const std::string& kernel, Variant variant) const {
  const Launch sizes = variant.launch;
  const Geometry geometry{.block = {sizes.block_x, sizes.block_y, sizes.block_z},
                          .items_per_block = Extent{},
                          .shared_bytes = sizes.shared_bytes};
  std::optional<std::string> fault = impossible_sizes(sizes);
  if (!fault) {
    try {
      auto result = parts_->modules.load(parts_->job_for(kernel), 0, std::move(variant), {geometry},
                                         {sizes.grid_x, sizes.grid_y, sizes.grid_z}, parts_->store);
      auto* const ready = std::get_if<CompiledVariant>(&result);
      if (ready != nullptr &&
          static_cast<const LaunchConfiguration&>(ready->variant().launch) == sizes)
        return std::move(*ready);
      fault = ready != nullptr ? "its grid is no multiple of its cluster"
                               : std::get<std::string>(result);
    } catch (const CompileFailure& failure) {
      throw InputError(fmt::format("{} does not compile: {}", in_quotes(kernel), failure.what()));
    }
  }
  throw LaunchLimitError(
      fmt::format("{} cannot be launched: {}; give it other sizes", in_quotes(kernel), *fault));
}

void KernelCode::compile_ahead(const std::vector<std::string>& kernels) const {
  std::vector<CompileJob> jobs;
  for (const std::string& kernel : std::set(kernels.begin(), kernels.end()))
    jobs.push_back(parts_->job_for(kernel));
  std::atomic<std::size_t> next{0};
  std::vector<std::jthread> threads(
      std::min(jobs.size(), static_cast<std::size_t>(usable_cores())));
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (std::size_t i = next++; i < jobs.size(); i = next++)
        parts_->modules.compile_ahead(jobs[i]);
    }};
  }
}

}  // namespace launchfit
