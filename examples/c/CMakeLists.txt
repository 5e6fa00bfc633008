# Builds against an installed Launchfit: cmake -B build -DCMAKE_PREFIX_PATH=<its prefix>
cmake_minimum_required(VERSION 3.22)
project(launchfit_c_example LANGUAGES C CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(launchfit REQUIRED COMPONENTS c)

add_executable(example_c main.c scale.cu)
target_link_libraries(example_c PRIVATE launchfit::c CUDA::cudart_static)
