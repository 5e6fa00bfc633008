launchfit_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(launchfit_c SHARED ${sources})
launchfit_internal(launchfit_c)
launchfit_join_sources(launchfit_c)
# Its binary interface is stable, so the SOVERSION does not follow the release.
set_target_properties(launchfit_c PROPERTIES
  OUTPUT_NAME launchfit SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(launchfit_c PRIVATE launchfit::kernels CUDA::cudart_static)
target_link_options(launchfit_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
launchfit_export(c PUBLIC)

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(launchfit.pc.in launchfit.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/launchfit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
