# NVRTC is loaded at run time, so a program that compiles nothing runs without it.
find_path(LAUNCHFIT_NVRTC_HEADERS nvrtc.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(LAUNCHFIT_NVRTC_HEADERS)
  launchfit_library(tuning)
  launchfit_embed(launchfit_tuning elements ${CMAKE_CURRENT_SOURCE_DIR}/check/elements.hpp)
  launchfit_embed(launchfit_tuning inspection ${CMAKE_CURRENT_SOURCE_DIR}/check/inspection.hpp)
elseif(LAUNCHFIT_BUILD_TOOLS)
  message(FATAL_ERROR "The CUDA Toolkit has no nvrtc.h. Install its cuda-nvrtc-dev package.")
else()
  message(STATUS "launchfit::SourceKernel is left out: it needs nvrtc.h")
  launchfit_library(tuning "(jit|on_gpu|workers)/")
endif()
target_include_directories(launchfit_tuning SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_tuning
  PUBLIC launchfit::service
  PRIVATE launchfit::profiles launchfit::gpu launchfit::support spdlog::spdlog ZLIB::ZLIB
          ${LAUNCHFIT_YAML_TARGET} ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# A host that uses Eigen too, with other vector instructions, must not share our instantiations:
# they would disagree on alignment. Unoptimised, Eigen is some fifty times slower.
set_source_files_properties(search/gaussian_process.cpp PROPERTIES
  COMPILE_DEFINITIONS "Eigen=LaunchfitEigen;EIGEN_DONT_PARALLELIZE"
  COMPILE_OPTIONS "-O2;-fno-sanitize=all")
