# Each C++ block of the manual becomes <page>_<n>.inc, for snippets.cu to include.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page README.md ${pages})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  string(REGEX REPLACE "^docs/|[.]md$" "" name ${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} rest)
  set(number 0)
  while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    set(code "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    math(EXPR number "${number} + 1")
    file(CONFIGURE OUTPUT blocks/${name}_${number}.inc CONTENT "@code@" @ONLY)
  endwhile()
endforeach()

add_library(launchfit_doc_snippets OBJECT snippets.cu)
launchfit_checks(launchfit_doc_snippets)
target_include_directories(launchfit_doc_snippets PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(launchfit_doc_snippets PRIVATE launchfit::kernels)

foreach(case Code Commands Files Help)
  add_test(NAME Manual.${case}
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py Manual.test_${case})
  set_tests_properties(Manual.${case} PROPERTIES
    LABELS host ENVIRONMENT LAUNCHFIT_TESTED_COMMAND=$<TARGET_FILE:launchfit_command>)
endforeach()
