# It calls the CUDA runtime that the program links, which may be static, so it is static too.
set(BUILD_SHARED_LIBS OFF)
launchfit_library(kernels "^(assorted|clustering|reduction)/")
foreach(family helmholtz smm transpose)
  launchfit_embed(launchfit_kernels ${family}_source ${CMAKE_CURRENT_SOURCE_DIR}/${family}/kernel.cu)
endforeach()
target_include_directories(launchfit_kernels SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_kernels PUBLIC launchfit::tuning)
