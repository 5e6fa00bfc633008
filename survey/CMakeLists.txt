launchfit_tool_library(survey "^capture/")
target_sources(launchfit_survey PRIVATE capture/trace.cpp)
launchfit_embed(launchfit_survey words ${CMAKE_CURRENT_SOURCE_DIR}/replay/words.hpp)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(launchfit_survey PRIVATE LAUNCHFIT_LIBRARIES_FROM_COMMAND="${libraries}")

if(NOT LAUNCHFIT_BUILD_TOOLS)
  return()
elseif(NOT LAUNCHFIT_CUPTI_INCLUDE_DIR)
  message(WARNING "The CUDA Toolkit has no cupti.h, so `launchfit survey` will not work.")
  return()
endif()

# The driver loads launchfit_capture into the surveyed program. It takes the formats of traces and captures
# as source, and so brings in nothing else of the tuner. Tests take those from the libraries instead.
launchfit_sources(sources capture "^(injection|trace)")
add_library(launchfit_recorder STATIC ${sources})
add_library(launchfit_capture MODULE
  capture/injection.cpp capture/trace.cpp ${PROJECT_SOURCE_DIR}/tuning/formats/capture.cpp)
foreach(target launchfit_recorder launchfit_capture)
  launchfit_internal(${target})
  launchfit_join_sources(${target})
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
target_include_directories(launchfit_recorder SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${LAUNCHFIT_CUPTI_INCLUDE_DIR})
target_link_libraries(launchfit_recorder PUBLIC
  launchfit::interfaces launchfit::gpu launchfit::support nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)
target_link_libraries(launchfit_capture PRIVATE launchfit_recorder)
# The program may hold another release of Launchfit, and neither may use the other's symbols.
target_link_options(launchfit_capture PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(launchfit_capture PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
launchfit_toolkit_run_path(launchfit_capture PRIVATE)
launchfit_install(launchfit_capture LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
