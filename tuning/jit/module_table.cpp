#include "tuning/jit/module_table.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/jit/variables.hpp"

namespace launchfit {

using namespace detail;

struct detail::tuning::LoadedSource {
  std::shared_ptr<const LoadedModule> module;
  CUdevice device;
  std::size_t entry;
  KernelLaunch launch;
};

std::pair<ModuleTable::Slot&, std::unique_lock<std::mutex>> ModuleTable::slot_for(
    const CompileJob& job) {
  const std::string key = cache_key(job, job.compiler == CompilerKind::Nvcc ? "nvcc" : "");
  std::unique_lock table{mutex_};
  Slot& slot = slots_[key];
  table.unlock();
  std::unique_lock lock{slot.mutex};
  if (slot.made.kernel.cubin.empty())
    slot.made = compile_once(job, *make_compiler(job.compiler), cache_);
  return {slot, std::move(lock)};
}

void ModuleTable::compile_ahead(const CompileJob& job) noexcept try {
  slot_for(job);
} catch (const std::exception&) {
  return;
}

std::variant<CompiledVariant, std::string> ModuleTable::load(const CompileJob& job,
                                                             std::size_t entry, Variant variant,
                                                             const LaunchShape& shape,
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
  std::shared_ptr<const LoadedModule>& module = slot.on_gpu[target.ordinal];
  if (!module) module = std::make_shared<const LoadedModule>(slot.made.kernel);
  const FittedLaunch fitted = module->fit(entry, shape, size, target);
  if (fitted.fault) return *fitted.fault;
  static_cast<LaunchConfiguration&>(variant.launch) = fitted.launch.sizes;
  variant.launch.shared_bytes = fitted.launch.sizes.shared_bytes;
  return CompiledVariant{std::move(variant), std::make_shared<const LoadedSource>(LoadedSource{
                                                 module, device, entry, fitted.launch})};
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
  if (const auto fault = signature_fault(code_->module->entry(code_->entry).signature, shapes))
    throw ArgumentError(*fault);
  KernelLaunch launch = code_->launch;
  Launch& sizes = launch.sizes;
  std::tie(sizes.grid_x, sizes.grid_y, sizes.grid_z) = std::tie(grid.x, grid.y, grid.z);
  const DeviceScope scope{CudaDriver::get(), code_->device};
  code_->module->launch(launch, stream, values.data());
}

CompiledVariant CompiledVariant::as_dependent() const {
  LoadedSource dependent = *code_;
  dependent.launch.is_dependent = true;
  return {variant_, std::make_shared<const LoadedSource>(std::move(dependent))};
}

void CompiledVariant::set_constant(CUstream_st* stream, const std::string& name, const void* data,
                                   std::size_t bytes) const {
  const DeviceScope scope{CudaDriver::get(), code_->device};
  const std::optional<Region> variable = code_->module->variable(name, bytes);
  if (!variable) {
    throw ArgumentError(fmt::format("the kernel has no variable {} with {}; {}", in_quotes(name),
                                    variant_.parameters.text(),
                                    list_variables(code_->module->variables())));
  }
  const CudaDriver& driver = CudaDriver::get();
  driver.check(driver.copy(variable->start, address_of(data), bytes, stream),
               "setting a variable of the kernel");
}

}  // namespace launchfit
