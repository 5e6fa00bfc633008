find_package(benchmark REQUIRED)

add_executable(launchfit_benchmarks lookup.cpp main.cpp scale.cpp)
launchfit_internal(launchfit_benchmarks)
target_link_libraries(launchfit_benchmarks PRIVATE
  launchfit_demo launchfit::c benchmark::benchmark launchfit_internals)

add_executable(launchfit_learning_benchmark
  learning/bench.cpp learning/client.cpp learning/idle.cpp learning/main.cpp learning/sweep.cpp)
launchfit_internal(launchfit_learning_benchmark)
launchfit_join_sources(launchfit_learning_benchmark)
target_link_libraries(launchfit_learning_benchmark PRIVATE
  launchfit_assorted launchfit::service launchfit_internals)

find_package(CLI11 2.1 REQUIRED)
add_library(launchfit_stress_client STATIC stress/client.cpp stress/kernels.cu stress/unused_kernels.cu)
launchfit_internal(launchfit_stress_client)
target_link_libraries(launchfit_stress_client PUBLIC launchfit::service CUDA::cudart_static)
add_executable(launchfit_stress
  learning/bench.cpp stress/hosts.cpp stress/latency.cpp stress/launch_cost.cpp stress/main.cpp
  stress/other_work.cpp)
launchfit_internal(launchfit_stress)
launchfit_join_sources(launchfit_stress)
target_compile_options(launchfit_stress PRIVATE -O1)
target_link_libraries(launchfit_stress PRIVATE
  launchfit_stress_client launchfit_assorted launchfit_internals CLI11::CLI11)
add_library(launchfit_stress_plugin MODULE stress/plugin.cpp)
launchfit_internal(launchfit_stress_plugin)
set_target_properties(launchfit_stress_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(launchfit_stress_plugin PRIVATE launchfit_stress_client)

add_executable(launchfit_job_benchmark job/job.cpp job/kernels.cu job/main.cpp job/runs.cpp)
launchfit_internal(launchfit_job_benchmark)
launchfit_join_sources(launchfit_job_benchmark)
set_source_files_properties(job/kernels.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(launchfit_job_benchmark PRIVATE
  launchfit::service CUDA::cudart_static launchfit_internals CLI11::CLI11)

add_executable(launchfit_search_benchmark search.cpp)
launchfit_internal(launchfit_search_benchmark)
target_link_libraries(launchfit_search_benchmark PRIVATE launchfit::tuning launchfit_internals)

add_executable(launchfit_reduction_benchmark reduction.cpp)
launchfit_internal(launchfit_reduction_benchmark)
target_link_libraries(launchfit_reduction_benchmark PRIVATE launchfit_reduction launchfit_internals)

add_executable(launchfit_kernels_benchmark
  kernels/main.cpp kernels/operators.cpp kernels/products.cpp kernels/timing.cpp kernels/transposes.cpp)
launchfit_internal(launchfit_kernels_benchmark)
launchfit_join_sources(launchfit_kernels_benchmark)
target_link_libraries(launchfit_kernels_benchmark PRIVATE launchfit::kernels CUDA::cudart_static launchfit_internals)

add_executable(launchfit_times_benchmark times/kernels.cu times/main.cpp)
launchfit_internal(launchfit_times_benchmark)
launchfit_embed(launchfit_times_benchmark timed_kernels ${CMAKE_CURRENT_SOURCE_DIR}/times/kernels.cu)
add_dependencies(launchfit_times_benchmark launchfit_worker)
target_link_libraries(launchfit_times_benchmark PRIVATE launchfit::tuning CUDA::cudart_static launchfit_internals)

add_executable(launchfit_survey_job survey/job.cu)
launchfit_checks(launchfit_survey_job)
