launchfit_library(profiles
  src/bands.cpp
  src/catalog.cpp
  src/check.cpp
  src/device_description.cpp
  src/diff.cpp
  src/file_lock.cpp
  src/json_fields.cpp
  src/json_parser.cpp
  src/merge.cpp
  src/profile.cpp
  src/profile_reader.cpp
  src/profile_writer.cpp
  src/progress_file.cpp
  src/save.cpp
  src/shared_file.cpp
  src/variant_reader.cpp
  src/variants.cpp)
foreach(gpu v100 a100 h100)
  launchfit_embed(launchfit_profiles ${gpu}_description ${CMAKE_CURRENT_SOURCE_DIR}/data/devices/${gpu}.json)
endforeach()
target_link_libraries(launchfit_profiles
  PUBLIC launchfit::interfaces
  PRIVATE launchfit::config spdlog::spdlog $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
