# The CUDA language, for the targets that hold kernels. The libraries do without it.

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Code for A100 and H100, and PTX for the driver to compile on any other GPU the toolkit knows.
  if(CUDAToolkit_VERSION VERSION_LESS 13)
    set(CMAKE_CUDA_ARCHITECTURES 70-virtual 80-real 90)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
  endif()
endif()
if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)
