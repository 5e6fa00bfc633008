# launchfit_tuned_header(<target> PROFILES <file>... [HEADER <name>] [OPTIONS <word>...])
#
# Runs `launchfit export` before <target> is built, and again whenever a profile changes. The target
# can then include the header, which is tuned.hpp by default. OPTIONS are passed to the command.
function(launchfit_tuned_header target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "HEADER" "PROFILES;OPTIONS")
  if(NOT given_PROFILES OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Call launchfit_tuned_header(<target> PROFILES <file>... [HEADER <name>] [OPTIONS <word>...]).")
  endif()
  if(TARGET launchfit_command)
    set(command launchfit_command)
  else()
    find_program(LAUNCHFIT_COMMAND launchfit HINTS ${launchfit_COMMAND_FOLDER} REQUIRED)
    set(command ${LAUNCHFIT_COMMAND})
  endif()
  if(NOT given_HEADER)
    set(given_HEADER tuned.hpp)
  endif()
  set(profiles)
  foreach(profile IN LISTS given_PROFILES)
    get_filename_component(profile "${profile}" ABSOLUTE)
    list(APPEND profiles "${profile}")
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_tuned)
  get_filename_component(parent "${folder}/${given_HEADER}" DIRECTORY)
  add_custom_command(OUTPUT ${folder}/${given_HEADER}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${parent}
    COMMAND ${command} export ${profiles} -o ${folder}/${given_HEADER} ${given_OPTIONS}
    DEPENDS ${profiles} ${command}
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/${given_HEADER})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
