add_library(launchfit_reduction STATIC EXCLUDE_FROM_ALL kernels.cu reference.cpp weighted_sum.cpp)
launchfit_internal(launchfit_reduction)
target_link_libraries(launchfit_reduction PUBLIC launchfit::tuning CUDA::cudart_static)
