launchfit_library(config)
target_link_libraries(launchfit_config
  PUBLIC launchfit::interfaces
  PRIVATE launchfit::support spdlog::spdlog ${LAUNCHFIT_YAML_TARGET})
