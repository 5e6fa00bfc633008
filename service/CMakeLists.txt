launchfit_library(service
  device/cuda_driver.cpp
  device/cuda_kernel.cpp
  device/cuda_platform.cpp
  device/described_platform.cpp
  device/fork_guard.cpp
  device/symbol.cpp
  src/answer.cpp
  src/dump.cpp
  src/gpus.cpp
  src/inputs.cpp
  src/kernel.cpp
  src/launch_rules.cpp
  src/log.cpp
  src/plan.cpp
  src/planner.cpp
  src/registration.cpp
  src/registry.cpp
  src/service.cpp)
# Only the toolkit's headers: the runtime is the caller's, and the driver is loaded at run time.
target_include_directories(launchfit_service SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_service
  PUBLIC launchfit::interfaces launchfit::config
  PRIVATE launchfit::profiles spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
