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
launchfit_join_sources(launchfit_demo)
launchfit_embed(launchfit_demo clustering_resources ${report})
target_link_libraries(launchfit_demo PUBLIC launchfit::service launchfit_clustering launchfit_internals)

launchfit_sources(sources command)
# The objects are a target of their own, so that compiling them need not wait for the worker.
add_library(launchfit_command_objects OBJECT ${sources})
launchfit_internal(launchfit_command_objects)
launchfit_join_sources(launchfit_command_objects)
# Nothing here is hot, and the argument parser is slow to optimise.
target_compile_options(launchfit_command_objects PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(launchfit_command_objects PUBLIC launchfit_demo launchfit_report launchfit_survey CLI11::CLI11)

add_executable(launchfit_command)
add_dependencies(launchfit_command launchfit_worker)
if(TARGET launchfit_capture)
  add_dependencies(launchfit_command launchfit_capture)
endif()
set_target_properties(launchfit_command PROPERTIES OUTPUT_NAME launchfit)
target_link_libraries(launchfit_command PRIVATE launchfit_command_objects)
launchfit_install(launchfit_command)
