launchfit_library(profiles)
foreach(gpu v100 a100 h100)
  launchfit_embed(launchfit_profiles ${gpu}_description ${CMAKE_CURRENT_SOURCE_DIR}/data/devices/${gpu}.json)
endforeach()
target_link_libraries(launchfit_profiles
  PUBLIC launchfit::interfaces
  PRIVATE launchfit::support spdlog::spdlog $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
