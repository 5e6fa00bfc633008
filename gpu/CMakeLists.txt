launchfit_library(gpu)
# Only the toolkit's headers: the runtime is the caller's, and the rest is loaded at run time.
target_include_directories(launchfit_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_gpu PRIVATE launchfit::support spdlog::spdlog ${CMAKE_DL_LIBS})
launchfit_toolkit_run_path(launchfit_gpu PRIVATE)
