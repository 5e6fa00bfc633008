// A program for the stand-in driver. That loads no library into it, so it tells a Recorder of its
// own calls as CUPTI would.

#include <bit>
#include <cstdio>
#include <numeric>

#include "service/src/declarations.hpp"
#include "survey/capture/recorder.hpp"
#include "tuning/jit/compiler.hpp"
#include "tuning/jit/loaded_module.hpp"

namespace launchfit::test {
namespace {

constexpr int items = 2001;
constexpr std::uint64_t first_address = std::uint64_t{1} << 45U;
constexpr std::size_t array_bytes = 8192;

constexpr const char* source = R"(extern "C" __global__ void twice(float*, float*, int) {}
                                  extern "C" __global__ void managed(float*, float*, int) {})";

class StandInProgram {
 public:
  StandInProgram() {
    CUpti_ModuleResourceData loaded{1, code_.cubin.size(),
                                    reinterpret_cast<const char*>(code_.cubin.data())};
    CUpti_ResourceData resource{};
    resource.resourceDescriptor = &loaded;
    recorder_.on_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, resource);
    driver_.check(driver_.reserve_addresses(&next_address_, 3 * array_bytes, 0, first_address, 0),
                  "reserving");
  }

  float* allocate(CUpti_CallbackId call) {
    CUdeviceptr address = std::exchange(next_address_, next_address_ + array_bytes);
    report(call, "cuMemAlloc", cuMemAlloc_v2_params{&address, items * sizeof(float)}, nullptr,
           [] {});
    return std::bit_cast<float*>(address);
  }

  void launch(const char* name, float* output, float* input) {
    const Launch sizes{{8, 1, 1, 256, 1, 1}};
    int count = items;
    std::array<void*, 3> arguments{static_cast<void*>(&output), static_cast<void*>(&input), &count};
    const cuLaunchKernel_params call{function_,        8,      1, 1, 256, 1, 1, 0, nullptr,
                                     arguments.data(), nullptr};
    report(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel", call, name,
           [&] { module_.launch(name, sizes, nullptr, arguments.data()); });
    CUpti_ActivityKernel9 record{};
    record.name = name;
    record.end = 1000;
    recorder_.on_kernel(record);
    recorder_.save();
  }

 private:
  template <typename Call>
  void report(CUpti_CallbackId id, const char* name, const Call& call, const char* symbol,
              const std::function<void()>& act) {
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data{};
    data.functionName = name;
    data.functionParams = &call;
    data.functionReturnValue = &result;
    data.symbolName = symbol;
    recorder_.on_call(id, data);
    act();
    data.callbackSite = CUPTI_API_EXIT;
    recorder_.on_call(id, data);
  }

  const detail::CudaDriver& driver_ = detail::CudaDriver::get();
  detail::DeviceScope scope_{driver_, driver_.devices.front()};
  detail::CompiledKernel code_ = detail::make_compiler(detail::CompilerKind::Nvrtc)
                                     ->compile({"k.cu", source, {}, {"--gpu-architecture=sm_90"}});
  detail::LoadedModule module_{code_};
  CUfunction function_ = reinterpret_cast<CUfunction>(module_.kernel_named("twice"));
  detail::Recorder recorder_{detail::survey_folder(), std::uint64_t{1} << 20U};
  CUdeviceptr next_address_ = 0;
};

}  // namespace
}  // namespace launchfit::test

int main() try {
  launchfit::test::StandInProgram program;
  float* const input = program.allocate(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2);
  float* const output = program.allocate(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2);
  std::iota(input, input + launchfit::test::items, 1.0F);
  for (int pass = 0; pass < 3; ++pass) program.launch("twice", output, input);
  program.launch("managed", program.allocate(CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged), input);
  std::printf("last value %g\n", static_cast<double>(output[launchfit::test::items - 1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
