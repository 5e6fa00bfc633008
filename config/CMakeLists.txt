launchfit_library(config
  src/environment.cpp src/limits_option.cpp src/option_keys.cpp src/options_file.cpp src/table.cpp
  src/text.cpp src/yaml_document.cpp)
target_link_libraries(launchfit_config
  PUBLIC launchfit::interfaces
  PRIVATE spdlog::spdlog ${LAUNCHFIT_YAML_TARGET})
