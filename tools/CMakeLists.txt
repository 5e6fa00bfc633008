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
target_link_libraries(launchfit_demo PUBLIC launchfit::service launchfit_clustering spdlog::spdlog)

# The workings of `tune`, `campaign` and `report`, and what they share with the other subcommands.
add_library(launchfit_tune STATIC
  campaign/campaign_file.cpp
  campaign/collector.cpp
  campaign/family_subject.cpp
  campaign/folder.cpp
  campaign/journaled_session.cpp
  campaign/local_runner.cpp
  campaign/planner.cpp
  campaign/problem_subject.cpp
  campaign/rehearsal.cpp
  campaign/sizes.cpp
  campaign/slurm.cpp
  campaign/survey.cpp
  campaign/target_profile.cpp
  campaign/task_journal.cpp
  campaign/task_runner.cpp
  command/output.cpp
  report/inputs.cpp
  report/page.cpp
  tune/builder.cpp
  tune/compile_only.cpp
  tune/gpu/gpu_arrays.cpp
  tune/gpu/heats.cpp
  tune/gpu/inspector.cpp
  tune/journal.cpp
  tune/logbook.cpp
  tune/progress.cpp
  tune/results.cpp
  tune/standings.cpp
  tune/tuning_run.cpp
  tune/workers/compile_pool.cpp
  tune/workers/gpu_worker.cpp
  tune/workers/messages.cpp
  tune/workers/worker_main.cpp
  tune/workers/worker_process.cpp
  tune/workload.cpp)
launchfit_internal(launchfit_tune)
launchfit_join_sources(launchfit_tune)
launchfit_embed(launchfit_tune inspection ${CMAKE_CURRENT_SOURCE_DIR}/tune/gpu/inspection.hpp)
foreach(part page.html page.css basics.js charts.js overview.js explorer.js main.js)
  string(MAKE_C_IDENTIFIER report_${part} name)
  launchfit_embed(launchfit_tune ${name} ${CMAKE_CURRENT_SOURCE_DIR}/report/page/${part})
endforeach()
target_include_directories(launchfit_tune SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(launchfit_tune PUBLIC LAUNCHFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(launchfit_tune
  PUBLIC launchfit::kernels nlohmann_json::nlohmann_json spdlog::spdlog
  PRIVATE CUDA::cudart_static ${LAUNCHFIT_YAML_TARGET})
# The GPU and the compiler set the pace, and these sources are slow to optimise.
target_compile_options(launchfit_tune PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(launchfit_command
  command/campaign_collect.cpp
  command/campaign_plan.cpp
  command/campaign_status.cpp
  command/campaign_submit.cpp
  command/demo.cpp
  command/demo_report.cpp
  command/device.cpp
  command/histories.cpp
  command/lookup.cpp
  command/main.cpp
  command/profile.cpp
  command/replay.cpp
  command/report.cpp
  command/space.cpp
  command/tune.cpp
  command/tune_report.cpp)
launchfit_internal(launchfit_command)
launchfit_join_sources(launchfit_command)
# Nothing here is hot, and the argument parser is slow to optimise.
target_compile_options(launchfit_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(launchfit_command PROPERTIES OUTPUT_NAME launchfit)
target_link_libraries(launchfit_command PRIVATE launchfit_demo launchfit_tune CLI11::CLI11)
install(TARGETS launchfit_command)
