# Builds against an installed Launchfit: cmake -B build -DCMAKE_PREFIX_PATH=<its prefix>
cmake_minimum_required(VERSION 3.22)
project(launchfit_fortran_example LANGUAGES Fortran CXX CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(launchfit REQUIRED COMPONENTS c)
find_package(MPI COMPONENTS Fortran)

add_library(launchers STATIC launchers.cu)
target_link_libraries(launchers PUBLIC launchfit::c CUDA::cudart_static)

add_executable(example_fortran main.f90 device.f90 ranks.F90 ${launchfit_FORTRAN_SOURCE})
target_link_libraries(example_fortran PRIVATE launchers)
if(MPI_Fortran_FOUND AND MPI_Fortran_HAVE_F08_MODULE)
  target_compile_definitions(example_fortran PRIVATE WITH_MPI)
  target_link_libraries(example_fortran PRIVATE MPI::MPI_Fortran)
endif()
