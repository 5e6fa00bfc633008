launchfit_library(tuning
  formats/result_records.cpp
  formats/results_file.cpp
  measure/checker.cpp
  measure/comparison.cpp
  measure/cuda_bench.cpp
  measure/race.cpp
  search/encoder.cpp
  search/experience.cpp
  search/gaussian_process.cpp
  search/model_searcher.cpp
  search/point_searcher.cpp
  search/replay.cpp
  search/search_run.cpp
  space/explorer.cpp
  space/model.cpp
  space/pins.cpp
  space/space.cpp
  space/walk.cpp
  src/candidates.cpp
  src/result_text.cpp
  src/session.cpp
  src/task.cpp
  src/tuner.cpp
  src/with_service.cpp)
target_include_directories(launchfit_tuning SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(launchfit_tuning
  PUBLIC launchfit::service
  PRIVATE launchfit::profiles spdlog::spdlog ZLIB::ZLIB
          $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# A host that uses Eigen too, with other vector instructions, must not share our instantiations:
# they would disagree on alignment. Unoptimised, Eigen is some fifty times slower.
set_source_files_properties(search/gaussian_process.cpp PROPERTIES
  COMPILE_DEFINITIONS "Eigen=LaunchfitEigen;EIGEN_DONT_PARALLELIZE"
  COMPILE_OPTIONS "-O2;-fno-sanitize=all")
