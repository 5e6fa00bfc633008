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
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/dim3.hpp.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")

add_test(NAME Package.APointerAsAValueWarns
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -I${PROJECT_SOURCE_DIR}/interfaces/include
          ${CMAKE_CURRENT_SOURCE_DIR}/pointer_as_value.cpp)
set_tests_properties(Package.APointerAsAValueWarns PROPERTIES
  PASS_REGULAR_EXPRESSION "warning: .*a pointer becomes true or false" FAIL_REGULAR_EXPRESSION "error:")

add_test(NAME Package.IncludesPointOneWay
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

foreach(way Installed FetchContent)
  add_test(NAME Package.${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_consumer.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
            -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  set_tests_properties(Package.${way} PROPERTIES LABELS package COST 100)
endforeach()
if(CMAKE_Fortran_COMPILER)
  set_tests_properties(Package.Installed PROPERTIES ENVIRONMENT FC=${CMAKE_Fortran_COMPILER})
endif()
