find_package(GTest 1.12 CONFIG REQUIRED)
include(GoogleTest)
if(NOT LAUNCHFIT_BUILD_TOOLS)
  message(FATAL_ERROR "The tests run the command; set LAUNCHFIT_BUILD_TOOLS too.")
endif()

add_library(launchfit_test_support STATIC
  support/atlas_reader.cpp support/files.cpp support/legality.cpp support/process.cpp support/rig.cpp
  support/samples.cpp)
launchfit_internal(launchfit_test_support)
launchfit_join_sources(launchfit_test_support)
target_compile_options(launchfit_test_support PRIVATE -O0)
target_compile_definitions(launchfit_test_support
  PRIVATE LAUNCHFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  INTERFACE LAUNCHFIT_COMMAND="$<TARGET_FILE:launchfit_command>"
            LAUNCHFIT_STAND_IN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/fake_driver"
            $<$<BOOL:${BUILD_SHARED_LIBS}>:LAUNCHFIT_LIBRARIES_ARE_SHARED>)
target_link_libraries(launchfit_test_support
  PUBLIC launchfit::service launchfit_internals GTest::gmock_main)

# Each program is compiled as one unit, unoptimised: most of the time goes on GoogleTest's headers.
function(launchfit_test_program name)
  add_executable(${name} ${ARGN})
  launchfit_internal(${name})
  launchfit_join_sources(${name})
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(${name} PRIVATE launchfit_test_support)
  add_dependencies(${name} launchfit_command)
  # A suite whose name starts with Gpu needs one.
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${name} ${discovery} TEST_FILTER "-Gpu*" PROPERTIES LABELS host)
  if(NOT LAUNCHFIT_SANITIZE)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER "Gpu*" PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
  endif()
endfunction()

launchfit_test_program(launchfit_file_tests
  config/options_test.cpp
  kernels/clustering_test.cpp
  profiles/file_systems.cpp
  profiles/format_test.cpp
  profiles/lock_test.cpp
  profiles/merge_test.cpp
  profiles/progress_test.cpp
  profiles/reader_test.cpp
  profiles/save_test.cpp
  profiles/variants_test.cpp
  tools/command_test.cpp)
target_link_libraries(launchfit_file_tests PRIVATE launchfit_demo)
target_link_options(launchfit_file_tests PRIVATE LINKER:--wrap=flock,--wrap=fcntl)

launchfit_test_program(launchfit_service_tests
  service/finalize_test.cpp
  service/framework_test.cpp
  service/interfaces_test.cpp
  service/legality_test.cpp
  service/occupancy_test.cpp
  service/own_sizes_test.cpp
  service/registration_test.cpp
  service/serving_test.cpp
  service/unnamed_test.cpp
  service/usage_test.cpp
  service/warm_test.cpp)
set_source_files_properties(service/framework_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(launchfit_service_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_options(launchfit_service_tests PRIVATE LINKER:--wrap=_Znwm,--wrap=pthread_mutex_lock)

launchfit_test_program(launchfit_learning_tests
  learning/budget_test.cpp
  learning/changed_work_test.cpp
  learning/credit_test.cpp
  learning/crowd_test.cpp
  learning/learning_test.cpp
  learning/limits_test.cpp
  learning/online_search_test.cpp
  learning/recorded.cpp
  learning/resume_test.cpp
  learning/scheduler_test.cpp
  learning/simulated_gpu.cpp
  learning/unfinished_test.cpp)

launchfit_test_program(launchfit_tuning_tests
  fuzz/expression_fuzzer.cpp
  tuning/array_file_test.cpp
  tuning/captured_problem_test.cpp
  tuning/checks_test.cpp
  tuning/compile_test.cpp
  tuning/data_type_test.cpp
  tuning/engine_test.cpp
  tuning/expression_test.cpp
  tuning/model_test.cpp
  tuning/pins_test.cpp
  tuning/prediction_test.cpp
  tuning/problem_test.cpp
  tuning/results_file_test.cpp
  tuning/search_test.cpp
  tuning/serving_test.cpp
  tuning/simulated_backend.cpp
  tuning/space_test.cpp
  tuning/t1_dialects_test.cpp
  tuning/timing_test.cpp)
target_link_libraries(launchfit_tuning_tests PRIVATE launchfit::tuning ZLIB::ZLIB)
target_include_directories(launchfit_tuning_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# Linked in under the real libraries' names, these are what the service's dlopen finds.
add_library(launchfit_fake_nvml SHARED service/driver/fake_nvml.cpp)
launchfit_internal(launchfit_fake_nvml)
set_target_properties(launchfit_fake_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)
add_library(launchfit_fake_driver SHARED
  service/driver/fake_driver.cpp service/driver/fake_survey.cpp service/driver/fake_work.cpp)
launchfit_internal(launchfit_fake_driver)
target_include_directories(launchfit_fake_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(launchfit_fake_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)
target_include_directories(launchfit_fake_nvml SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_fake_nvml PRIVATE launchfit_fake_driver)
add_dependencies(launchfit_tuning_tests launchfit_fake_driver)
launchfit_test_program(launchfit_driver_tests
  service/driver/busy_host_test.cpp service/driver/driver_test.cpp service/driver/output_checker_test.cpp
  service/driver/source_kernel_test.cpp
  service/driver/workers_test.cpp)
target_link_libraries(launchfit_driver_tests PRIVATE launchfit::tuning launchfit_fake_driver launchfit_fake_nvml)
target_include_directories(launchfit_driver_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
if(LAUNCHFIT_CUPTI_INCLUDE_DIR)
  add_library(launchfit_fake_cupti SHARED service/driver/fake_cupti.cpp)
  launchfit_internal(launchfit_fake_cupti)
  target_include_directories(launchfit_fake_cupti SYSTEM
    PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${LAUNCHFIT_CUPTI_INCLUDE_DIR})
  target_link_libraries(launchfit_fake_cupti PRIVATE launchfit_fake_driver)
  set_target_properties(launchfit_fake_cupti PROPERTIES
    OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)
  target_sources(launchfit_driver_tests PRIVATE service/driver/cupti_test.cpp survey/idle_wait_test.cpp)
  target_link_libraries(launchfit_driver_tests PRIVATE launchfit_fake_cupti launchfit_recorder launchfit_survey)
endif()
# An RPATH, unlike a RUNPATH, comes before a real driver on LD_LIBRARY_PATH.
target_link_options(launchfit_driver_tests PRIVATE LINKER:--disable-new-dtags,--no-as-needed)

# These tools work with processes, and start no threads.
if(NOT LAUNCHFIT_SANITIZE STREQUAL "thread")
  launchfit_test_program(launchfit_tool_tests
    campaign/cluster.cpp
    campaign/gpu_campaign_test.cpp
    campaign/local_test.cpp
    campaign/plan_test.cpp
    campaign/in_process_test.cpp
    campaign/same_search_test.cpp
    campaign/slurm_test.cpp
    report/report_test.cpp
    survey/gpu_survey_test.cpp
    survey/verdict_test.cpp
    survey/words_test.cpp
    tune/checking_test.cpp
    tune/export_test.cpp
    tune/gpu_examples_test.cpp
    tune/gpu_launches_test.cpp
    tune/gpu_tune_test.cpp
    tune/isolation_test.cpp
    tune/mutation_test.cpp
    tune/objective_test.cpp
    tune/programs_test.cpp
    tune/sources_test.cpp
    tune/timing_test.cpp
    tune/tune_test.cpp
    tuning/simulated_backend.cpp)
  target_include_directories(launchfit_tool_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_dependencies(launchfit_tool_tests launchfit_fake_driver launchfit_fake_nvml)
  if(TARGET launchfit_capture)
    add_executable(survey_stand_in survey/stand_in_program.cpp)
    launchfit_internal(survey_stand_in)
    target_compile_options(survey_stand_in PRIVATE -O0)
    target_link_libraries(survey_stand_in PRIVATE launchfit_recorder launchfit_survey)
    add_dependencies(launchfit_tool_tests survey_stand_in)
    target_sources(launchfit_tool_tests PRIVATE survey/capture_test.cpp survey/survey_command_test.cpp)
    target_link_libraries(launchfit_tool_tests PRIVATE launchfit_recorder)
  endif()
  target_link_libraries(launchfit_tool_tests PRIVATE launchfit_campaign launchfit_survey)
endif()

enable_language(C)
add_subdirectory(bindings)

if(NOT LAUNCHFIT_SANITIZE)
  foreach(program traps declared)
    add_executable(survey_${program} survey/${program}.cu)
    launchfit_checks(survey_${program})
    add_dependencies(launchfit_tool_tests survey_${program})
  endforeach()
  target_link_libraries(survey_declared PRIVATE launchfit::service)
  launchfit_test_program(launchfit_gpu_tests
    gpu/families_test.cpp gpu/kernels.cu gpu/launch_test.cpp gpu/learning_test.cpp gpu/programs_test.cpp
    gpu/tuning_test.cpp gpu/usage_test.cpp kernels/families_test.cpp)
  set_source_files_properties(gpu/kernels.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(launchfit_gpu_tests PRIVATE launchfit::kernels launchfit_demo launchfit_reduction)
  if(TARGET launchfit_stress)
    add_test(NAME GpuStress.NoHostCrashesOrHangs
      COMMAND launchfit_stress --runs 4 graphs static leaked old-graphs waiting fork)
    add_test(NAME GpuJob.LearningChangesNoResult
      COMMAND launchfit_job_benchmark --runs 1 --scale 0.1 one eight sizes)
    set_tests_properties(GpuStress.NoHostCrashesOrHangs GpuJob.LearningChangesNoResult PROPERTIES
      LABELS gpu RESOURCE_LOCK gpu SKIP_RETURN_CODE 77)
  endif()
  add_subdirectory(docs)
  add_subdirectory(package)
endif()
