add_library(launchfit_clustering STATIC calorimeter.cpp kernels.cu pipeline.cpp reference.cpp)
launchfit_internal(launchfit_clustering)
target_link_libraries(launchfit_clustering PUBLIC launchfit::interfaces CUDA::cudart_static)
