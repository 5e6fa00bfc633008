include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/launchfit)
write_basic_package_version_file(launchfit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT launchfit NAMESPACE launchfit:: FILE launchfit-targets.cmake DESTINATION ${package_folder})
file(RELATIVE_PATH command_folder ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/launchfit ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH header_folder ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/launchfit ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/launchfit-config.cmake.in package/launchfit-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/launchfit-config.cmake cmake/ToolkitRunPath.cmake cmake/TunedHeader.cmake
  ${PROJECT_BINARY_DIR}/launchfit-config-version.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE config/launchfit.yaml profiles/sizes.schema.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/launchfit)
install(DIRECTORY profiles/data/ DESTINATION ${CMAKE_INSTALL_DATADIR}/launchfit)
