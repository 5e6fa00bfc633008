find_package(CUDAToolkit 12.4 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR "Launchfit needs the CUDA Toolkit, 12.4 or later. Put its nvcc on PATH, or "
                      "set CUDAToolkit_ROOT. tools/run.sh can install one from conda-forge.")
endif()
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(spdlog 1.9 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)

# Only the tuner needs these, and a framework that wants just the service can do without it.
set(tuning_need QUIET)
if(LAUNCHFIT_BUILD_TOOLS)
  set(tuning_need REQUIRED)
endif()
find_package(Eigen3 3.4 ${tuning_need} NO_MODULE)
find_package(ZLIB ${tuning_need})

# yaml-cpp gave its target a namespace in 0.8.
if(TARGET yaml-cpp::yaml-cpp)
  set(LAUNCHFIT_YAML_TARGET yaml-cpp::yaml-cpp)
else()
  set(LAUNCHFIT_YAML_TARGET yaml-cpp)
endif()
