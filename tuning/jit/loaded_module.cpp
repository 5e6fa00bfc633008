#include "tuning/jit/loaded_module.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"
#include "tuning/jit/variables.hpp"

namespace launchfit::detail::inline tuning {

LoadedModule::LoadedModule(const CompiledKernel& compiled) : variables_(compiled.variables) {
  driver_.check(driver_.load_library(&library_, compiled.cubin.data(), nullptr, nullptr, 0, nullptr,
                                     nullptr, 0),
                "loading the compiled kernel");
  try {
    kernel_ = kernel_named(compiled.symbol.c_str());
  } catch (const DeviceError&) {
    driver_.unload_library(library_);
    throw;
  }
}

LoadedModule::~LoadedModule() { driver_.unload_library(library_); }

CUkernel LoadedModule::kernel_named(const char* symbol) const {
  CUkernel kernel = nullptr;
  driver_.check(driver_.find_kernel(&kernel, library_, symbol), "loading the compiled kernel");
  return kernel;
}

FittedGeometry LoadedModule::fit(Geometry geometry, const ProblemSize& size, Target target) const {
  // There is no runtime to ask: the pointer is the driver's handle already.
  const auto itself = [](void** kernel, const void* pointer) {
    *kernel = const_cast<void*>(pointer);
    return 0;
  };
  const auto no_error = [] { return 0; };
  target.runtime = {itself, no_error, no_error};
  geometry.kernel = KernelPointer{kernel_};
  return fit_geometry(geometry, size, target);
}

void LoadedModule::launch(const Launch& launch, CUstream stream, void** arguments,
                          const char* other) const {
  const auto count = [](int number) { return static_cast<unsigned>(number); };
  driver_.check(driver_.launch_kernel(
                    reinterpret_cast<CUfunction>(other == nullptr ? kernel_ : kernel_named(other)),
                    count(launch.grid_x), count(launch.grid_y), count(launch.grid_z),
                    count(launch.block_x), count(launch.block_y), count(launch.block_z),
                    count(launch.shared_bytes), stream, arguments, nullptr),
                "launching the kernel");
}

Region LoadedModule::region_of(const ModuleVariable& variable) const {
  const auto find = variable.space == ModuleVariable::Space::Managed ? driver_.find_managed_variable
                                                                     : driver_.find_variable;
  Region region;
  const CUresult found = find(&region.start, &region.bytes, library_, variable.symbol.c_str());
  // The assembler may drop one that nothing uses.
  if (found != CUDA_ERROR_NOT_FOUND) driver_.check(found, "finding a variable of the kernel");
  return region;
}

std::optional<Region> LoadedModule::variable(const std::string& name, std::size_t bytes) const {
  const ModuleVariable* const variable = variable_named(variables_, name);
  const auto [start, room] = variable == nullptr ? Region{} : region_of(*variable);
  if (start == 0) return std::nullopt;
  if (bytes > room) {
    throw ArgumentError(
        fmt::format("the kernel's variable {} has {} bytes and is given {}; make them agree",
                    in_quotes(name), room, bytes));
  }
  return Region{start, bytes};
}

}  // namespace launchfit::detail::inline tuning
