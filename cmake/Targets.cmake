# Warnings and sanitizers, for every target that this project compiles.
function(launchfit_checks target)
  set(cxx -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
  set(cuda -Xcompiler=-Wall,-Wextra)
  if(LAUNCHFIT_WARNINGS_AS_ERRORS)
    list(APPEND cxx -Werror)
    list(APPEND cuda --Werror=all-warnings)
  endif()
  if(LAUNCHFIT_SANITIZE)
    list(APPEND cxx -fsanitize=${LAUNCHFIT_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    # CUDA's entry points are called through types that match theirs only in layout.
    list(APPEND cxx $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
    target_link_options(${target} PUBLIC -fsanitize=${LAUNCHFIT_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()

# For Launchfit's own code: C++20, and internal headers by their path from the project's root.
function(launchfit_internal target)
  launchfit_checks(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON POSITION_INDEPENDENT_CODE ON)
endfunction()

# Compiles the target's sources several to a unit, since most of the time goes on the same headers.
# Units are small where there are cores to share them, and each small one lies within a large one.
function(launchfit_join_sources target)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  if(DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
    return()
  elseif(cores LESS 8)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 32)
  else()
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 4)
  endif()
endfunction()

# Installs the target, so that it finds Launchfit's shared libraries wherever the prefix is moved.
function(launchfit_install target)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN" "$ORIGIN/${libraries}")
  endif()
  install(TARGETS ${target} ${ARGN})
endfunction()

# Publishes launchfit_<name> as launchfit::<name>, with the headers in include/ if there are any.
function(launchfit_export name scope)
  get_target_property(type launchfit_${name} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(launchfit::${name} ALIAS launchfit_${name})
  else()
    add_library(launchfit::${name} ALIAS launchfit_${name})
  endif()
  set_target_properties(launchfit_${name} PROPERTIES EXPORT_NAME ${name})
  launchfit_install(launchfit_${name} EXPORT launchfit)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(launchfit_${name} ${scope}
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

# Every .cpp file in or below a folder, but for those whose path from it matches a last argument.
function(launchfit_sources variable folder)
  cmake_path(ABSOLUTE_PATH folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cpp)
  if(ARGN)
    list(FILTER sources EXCLUDE REGEX ${ARGN})
  endif()
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Of the sources in the current folder, as launchfit_sources finds them. Static unless
# BUILD_SHARED_LIBS is set. The binary interface may change with each minor version.
function(launchfit_library name)
  launchfit_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  add_library(launchfit_${name} ${sources})
  set_target_properties(launchfit_${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  launchfit_internal(launchfit_${name})
  target_compile_options(launchfit_${name} PRIVATE -fno-semantic-interposition)
  launchfit_join_sources(launchfit_${name})
  launchfit_export(${name} PUBLIC)
endfunction()

# The same for a library that only the command and its worker use, and that is not installed.
function(launchfit_tool_library name)
  launchfit_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  add_library(launchfit_${name} STATIC ${sources})
  launchfit_internal(launchfit_${name})
  launchfit_join_sources(launchfit_${name})
  target_include_directories(launchfit_${name} SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(launchfit_${name} PUBLIC launchfit::kernels launchfit_internals)
  # The GPU and the compiler set the pace, and these sources are slow to optimise.
  target_compile_options(launchfit_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# For this project's programs, which call what the libraries keep to themselves.
add_library(launchfit_internals INTERFACE)
target_link_libraries(launchfit_internals INTERFACE
  launchfit::profiles launchfit::gpu launchfit::support nlohmann_json::nlohmann_json spdlog::spdlog)

# Gives the target "embedded/<name>.hpp", which holds the file's text as launchfit::embedded::<name>.
function(launchfit_embed target name file)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.hpp)
  add_custom_command(OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${header}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  # As one of the target's own sources, it would hold up their compiling until every library that
  # the target links had been built.
  add_custom_target(launchfit_embed_${name} DEPENDS ${header})
  add_dependencies(${target} launchfit_embed_${name})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
