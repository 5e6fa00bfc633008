find_package(CLI11 2.1 REQUIRED)

# With no GPU, the demo plans from what the compiler says that its kernels use on an H100.
set(kernels ${PROJECT_SOURCE_DIR}/kernels/clustering/kernels.cu)
set(report ${CMAKE_CURRENT_BINARY_DIR}/clustering_resources.txt)
set(compile ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=sm_90 --cubin --resource-usage
  -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/interfaces/include ${kernels} -o ${report}.cubin)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND compile -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
add_custom_command(OUTPUT ${report}
  COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DOUTPUT=${report}
          -P ${PROJECT_SOURCE_DIR}/cmake/ResourceReport.cmake
  DEPENDS ${kernels} launchfit_clustering
  VERBATIM)

add_library(launchfit_demo STATIC demo/crew.cpp demo/plan.cpp demo/resource_report.cpp)
launchfit_internal(launchfit_demo)
launchfit_embed(launchfit_demo clustering_resources ${report})
target_link_libraries(launchfit_demo PUBLIC launchfit::service launchfit_clustering spdlog::spdlog)

add_executable(launchfit_command
  command/demo.cpp
  command/demo_report.cpp
  command/device.cpp
  command/lookup.cpp
  command/main.cpp
  command/output.cpp
  command/profile.cpp
  command/replay.cpp)
launchfit_internal(launchfit_command)
set_target_properties(launchfit_command PROPERTIES OUTPUT_NAME launchfit)
target_compile_definitions(launchfit_command PRIVATE LAUNCHFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(launchfit_command PRIVATE
  launchfit_demo launchfit::tuning CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS launchfit_command)
