# Each public header compiles alone as C++17; those of the interfaces do under nvcc too.
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*/include/launchfit/*.hpp)
add_library(launchfit_header_check OBJECT)
foreach(header IN LISTS public_headers)
  cmake_path(GET header FILENAME name)
  set(extensions cpp)
  if(name MATCHES "^(atlas|forwarding_optimizer|launch|optimizer)\\.hpp$")
    list(APPEND extensions cu)
  endif()
  foreach(extension IN LISTS extensions)
    file(CONFIGURE OUTPUT ${name}.${extension} CONTENT "#include <launchfit/${name}>\n")
    target_sources(launchfit_header_check PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.${extension})
  endforeach()
endforeach()
launchfit_checks(launchfit_header_check)
set_target_properties(launchfit_header_check PROPERTIES CXX_STANDARD 17 UNITY_BUILD OFF)
target_link_libraries(launchfit_header_check PRIVATE launchfit::kernels)

# A name with two definitions links without complaint, and then one stands in for the other. So this
# program includes every header in one unit, and links every library whole. Types in source files
# have internal linkage, which clang-tidy checks.
set(header_patterns support gpu config profiles service tuning kernels tools)
list(TRANSFORM header_patterns REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.hpp")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${header_patterns})
list(FILTER headers EXCLUDE REGEX "/include/|^tools/benchmarks/")
if(NOT LAUNCHFIT_CUPTI_INCLUDE_DIR)
  list(FILTER headers EXCLUDE REGEX "/cupti_")
endif()
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT one_definition.cpp CONTENT "${includes}int main() {}\n")
add_executable(launchfit_one_definition_check ${CMAKE_CURRENT_BINARY_DIR}/one_definition.cpp)
launchfit_internal(launchfit_one_definition_check)
set_target_properties(launchfit_one_definition_check PROPERTIES UNITY_BUILD OFF)
target_compile_options(launchfit_one_definition_check PRIVATE -O0 -Wno-shadow)
target_include_directories(launchfit_one_definition_check SYSTEM PRIVATE
  $<$<BOOL:${LAUNCHFIT_CUPTI_INCLUDE_DIR}>:${LAUNCHFIT_CUPTI_INCLUDE_DIR}>)
foreach(library support gpu config profiles service tuning kernels tune demo)
  target_link_libraries(launchfit_one_definition_check PRIVATE
    -Wl,--whole-archive $<TARGET_FILE:launchfit_${library}> -Wl,--no-whole-archive)
endforeach()
target_link_libraries(launchfit_one_definition_check PRIVATE launchfit_tune launchfit_demo Eigen3::Eigen)

add_test(NAME Package.IncludesPointOneWay
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

foreach(way Installed FetchContent)
  add_test(NAME Package.${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_consumer.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
            -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  set_tests_properties(Package.${way} PROPERTIES LABELS package COST 100)
endforeach()
