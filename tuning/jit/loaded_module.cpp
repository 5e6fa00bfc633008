#include "tuning/jit/loaded_module.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {

LoadedModule::LoadedModule(const CompiledKernel& compiled) {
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

bool LoadedModule::set_variable(const std::string& name, CUdeviceptr from, std::size_t bytes,
                                CUstream stream) const {
  CUdeviceptr variable = 0;
  std::size_t room = 0;
  const CUresult found = driver_.find_variable(&variable, &room, library_, name.c_str());
  if (found == CUDA_ERROR_NOT_FOUND) return false;
  driver_.check(found, "finding a variable of the kernel");
  if (bytes > room) {
    throw ArgumentError(
        fmt::format("the kernel's variable {} has {} bytes and is given {}; make them agree",
                    in_quotes(name), room, bytes));
  }
  driver_.check(driver_.copy(variable, from, bytes, stream), "setting a variable of the kernel");
  return true;
}

}  // namespace launchfit::detail::inline tuning
