#include "tuning/jit/module_table.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/jit/variables.hpp"

namespace launchfit {

using namespace detail;

struct detail::tuning::LoadedSource {
  LoadedSource(const CompiledKernel& compiled, CUdevice gpu)
      : device(gpu), signature(compiled.signature), module(compiled) {}

  CUdevice device;
  std::vector<ParameterShape> signature;
  LoadedModule module;
};

std::pair<ModuleTable::Slot&, std::unique_lock<std::mutex>> ModuleTable::slot_for(
    const CompileJob& job) {
  const std::string key = cache_key(job, "");
  std::unique_lock table{mutex_};
  Slot& slot = slots_[key];
  table.unlock();
  std::unique_lock lock{slot.mutex};
  if (slot.made.kernel.cubin.empty()) slot.made = compile_once(job, Nvrtc{}, cache_);
  return {slot, std::move(lock)};
}

void ModuleTable::compile_ahead(const CompileJob& job) noexcept try {
  slot_for(job);
} catch (const std::exception&) {
  return;
}

std::variant<CompiledVariant, std::string> ModuleTable::load(const CompileJob& job, Variant variant,
                                                             const Geometry& geometry,
                                                             const ProblemSize& size,
                                                             IVariantStore& store) {
  const Target target = store.target({});
  const auto [slot, lock] = slot_for(job);
  if (const std::string& fault = slot.made.cache_fault; !fault.empty())
    store.report(fault, fault, false);

  const CudaDriver& driver = CudaDriver::get();
  const CUdevice device = driver.devices.at(static_cast<std::size_t>(target.ordinal));
  const CaptureRelaxed relaxed{driver};
  const DeviceScope scope{driver, device};
  std::shared_ptr<const LoadedSource>& code = slot.on_gpu[target.ordinal];
  if (!code) code = std::make_shared<const LoadedSource>(slot.made.kernel, device);
  if (const auto fault = code->module.fit(geometry, size, target).fault) return *fault;
  return CompiledVariant{std::move(variant), code};
}

void CompiledVariant::launch_checked(Extent grid, CUstream_st* stream,
                                     const KernelArgument* arguments, std::size_t count) const {
  std::vector<ParameterShape> shapes(count);
  std::vector<void*> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (arguments[i].is_integer) shapes[i].kind = ParameterShape::Kind::Integer;
    if (arguments[i].is_real) shapes[i].kind = ParameterShape::Kind::Real;
    shapes[i].bytes = arguments[i].bytes;
    values[i] = const_cast<void*>(arguments[i].value);
  }
  if (const auto fault = signature_fault(code_->signature, shapes)) throw ArgumentError(*fault);
  Launch sizes = variant_.launch;
  std::tie(sizes.grid_x, sizes.grid_y, sizes.grid_z) = std::tie(grid.x, grid.y, grid.z);
  const DeviceScope scope{CudaDriver::get(), code_->device};
  code_->module.launch(sizes, stream, values.data());
}

void CompiledVariant::set_constant(CUstream_st* stream, const std::string& name, const void* data,
                                   std::size_t bytes) const {
  const DeviceScope scope{CudaDriver::get(), code_->device};
  const std::optional<Region> variable = code_->module.variable(name, bytes);
  if (!variable) {
    throw ArgumentError(fmt::format("the kernel has no variable {} with {}; {}", in_quotes(name),
                                    variant_.parameters.text(),
                                    list_variables(code_->module.variables())));
  }
  const CudaDriver& driver = CudaDriver::get();
  driver.check(driver.copy(variable->start, address_of(data), bytes, stream),
               "setting a variable of the kernel");
}

}  // namespace launchfit
