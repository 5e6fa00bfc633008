include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/launchfit)
write_basic_package_version_file(launchfit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT launchfit NAMESPACE launchfit:: FILE launchfit-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/launchfit-config.cmake cmake/ToolkitRunPath.cmake
  ${PROJECT_BINARY_DIR}/launchfit-config-version.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE config/launchfit.yaml profiles/sizes.schema.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/launchfit)
install(DIRECTORY profiles/data/ DESTINATION ${CMAKE_INSTALL_DATADIR}/launchfit)
