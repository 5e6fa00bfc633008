# The toolkit's folders that hold CUPTI and NVRTC. As link directories they join a program's run
# path, so that it finds a toolkit which is not on the loader's path.
function(launchfit_toolkit_run_path variable)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
  file(GLOB libraries ${CUDAToolkit_LIBRARY_DIR}/libcupti.so.* ${CUDAToolkit_LIBRARY_DIR}/libnvrtc.so.*
    ${toolkit}/extras/CUPTI/lib64/libcupti.so.*)
  list(TRANSFORM libraries REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES libraries)
  set(${variable} ${libraries} PARENT_SCOPE)
endfunction()
