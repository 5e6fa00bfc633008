launchfit_library(support)
target_link_libraries(launchfit_support
  PUBLIC launchfit::interfaces
  PRIVATE spdlog::spdlog Threads::Threads ${LAUNCHFIT_YAML_TARGET})
