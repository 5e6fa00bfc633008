find_package(benchmark REQUIRED)

add_executable(launchfit_benchmarks lookup.cpp main.cpp scale.cpp)
launchfit_internal(launchfit_benchmarks)
target_link_libraries(launchfit_benchmarks PRIVATE
  launchfit_demo benchmark::benchmark nlohmann_json::nlohmann_json)

add_executable(launchfit_learning_benchmark learning/bench.cpp learning/client.cpp learning/main.cpp)
launchfit_internal(launchfit_learning_benchmark)
target_link_libraries(launchfit_learning_benchmark PRIVATE
  launchfit_assorted launchfit::service spdlog::spdlog)
