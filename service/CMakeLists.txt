launchfit_library(service
  device/background_thread.cpp
  device/cuda_driver.cpp
  device/cuda_kernel.cpp
  device/cuda_platform.cpp
  device/described_platform.cpp
  device/event_stopwatch.cpp
  device/exclusive_call.cpp
  device/exit_guard.cpp
  device/fork_guard.cpp
  device/nvml_gauge.cpp
  device/occupancy.cpp
  device/shared_library.cpp
  device/symbol.cpp
  learning/batches.cpp
  learning/candidates.cpp
  learning/checks.cpp
  learning/contest.cpp
  learning/contest_costs.cpp
  learning/contest_trials.cpp
  learning/estimates.cpp
  learning/learner.cpp
  learning/ledger.cpp
  learning/lesson.cpp
  learning/lesson_index.cpp
  learning/pooling.cpp
  learning/results.cpp
  learning/saved_progress.cpp
  learning/study.cpp
  learning/summary.cpp
  learning/time_budget.cpp
  learning/trace_totals.cpp
  learning/trials.cpp
  learning/trials_credit.cpp
  learning/trials_in_turns.cpp
  learning/turns.cpp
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
  src/service.cpp
  src/worker.cpp
  usage/estimators.cpp
  usage/meter.cpp
  usage/monitor.cpp
  usage/running_threads.cpp
  variants/fitting.cpp
  variants/store.cpp)
# Only the toolkit's headers: the runtime is the caller's, and the driver is loaded at run time.
target_include_directories(launchfit_service SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_service
  PUBLIC launchfit::interfaces launchfit::config
  PRIVATE launchfit::profiles spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})

# CUPTI is loaded at run time too. Some toolkits keep it under extras/, where the loader never looks.
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
find_path(LAUNCHFIT_CUPTI_INCLUDE_DIR cupti.h
  PATHS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/extras/CUPTI/include NO_DEFAULT_PATH)
if(LAUNCHFIT_CUPTI_INCLUDE_DIR)
  find_path(LAUNCHFIT_CUPTI_FOLDER libcupti.so.${CUDAToolkit_VERSION_MAJOR}
    HINTS ${CUDAToolkit_LIBRARY_DIR} ${toolkit}/extras/CUPTI/lib64 ${toolkit}/lib)
  target_sources(launchfit_service PRIVATE
    device/cupti_hooks.cpp device/cupti_library.cpp device/cupti_session.cpp device/cupti_tracer.cpp
    device/quiet_host.cpp)
  target_include_directories(launchfit_service SYSTEM PRIVATE ${LAUNCHFIT_CUPTI_INCLUDE_DIR})
  target_compile_definitions(launchfit_service PRIVATE
    LAUNCHFIT_CUPTI_FOLDER="$<IF:$<BOOL:${LAUNCHFIT_CUPTI_FOLDER}>,${LAUNCHFIT_CUPTI_FOLDER},${toolkit}/lib64>")
else()
  message(WARNING "The CUDA Toolkit has no cupti.h, so Learn will need KernelHandle::launch.")
  target_sources(launchfit_service PRIVATE device/cupti_absent.cpp)
endif()
