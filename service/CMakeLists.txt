cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
find_path(LAUNCHFIT_CUPTI_INCLUDE_DIR cupti.h
  PATHS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/extras/CUPTI/include NO_DEFAULT_PATH)
if(LAUNCHFIT_CUPTI_INCLUDE_DIR)
  launchfit_library(service cupti_absent)
  target_include_directories(launchfit_service SYSTEM PRIVATE ${LAUNCHFIT_CUPTI_INCLUDE_DIR})
else()
  message(WARNING "The CUDA Toolkit has no cupti.h, so Learn will need KernelHandle::launch.")
  launchfit_library(service "cupti_(hooks|session|tracer)|quiet_host")
endif()
target_include_directories(launchfit_service SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_service
  PUBLIC launchfit::interfaces launchfit::config
  PRIVATE launchfit::profiles launchfit::gpu launchfit::support spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
launchfit_toolkit_run_path(launchfit_service INTERFACE)
