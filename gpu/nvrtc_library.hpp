#pragma once

#include <cuda.h>
#include <nvrtc.h>

#include "gpu/shared_library.hpp"

namespace launchfit::detail::inline gpu {

/// NVRTC, loaded at run time. Making one throws DeviceError if there is none.
struct NvrtcLibrary {
  SharedLibrary library{"NVRTC", "libnvrtc.so." + std::to_string(CUDA_VERSION / 1000),
                        "put the CUDA Toolkit's library folder on LD_LIBRARY_PATH",
                        toolkit_folders({"lib64", "lib"})};
  decltype(&nvrtcVersion) version = library.need("nvrtcVersion");
  decltype(&nvrtcGetErrorString) error_text = library.need("nvrtcGetErrorString");
  decltype(&nvrtcGetNumSupportedArchs) architecture_count =
      library.need("nvrtcGetNumSupportedArchs");
  decltype(&nvrtcGetSupportedArchs) architectures = library.need("nvrtcGetSupportedArchs");
  decltype(&nvrtcCreateProgram) create = library.need("nvrtcCreateProgram");
  decltype(&nvrtcDestroyProgram) destroy = library.need("nvrtcDestroyProgram");
  decltype(&nvrtcAddNameExpression) add_name = library.need("nvrtcAddNameExpression");
  decltype(&nvrtcCompileProgram) compile = library.need("nvrtcCompileProgram");
  decltype(&nvrtcGetLoweredName) lowered_name = library.need("nvrtcGetLoweredName");
  decltype(&nvrtcGetProgramLogSize) log_size = library.need("nvrtcGetProgramLogSize");
  decltype(&nvrtcGetProgramLog) log = library.need("nvrtcGetProgramLog");
  decltype(&nvrtcGetPTXSize) ptx_size = library.need("nvrtcGetPTXSize");
  decltype(&nvrtcGetPTX) ptx = library.need("nvrtcGetPTX");
  decltype(&nvrtcGetCUBINSize) cubin_size = library.need("nvrtcGetCUBINSize");
  decltype(&nvrtcGetCUBIN) cubin = library.need("nvrtcGetCUBIN");
};

}  // namespace launchfit::detail::inline gpu
