include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(spdlog)
find_dependency(yaml-cpp)
find_package(ZLIB QUIET)  # For launchfit::tuning alone.
include(${CMAKE_CURRENT_LIST_DIR}/launchfit-targets.cmake)
