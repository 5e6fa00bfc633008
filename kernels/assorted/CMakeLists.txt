add_library(launchfit_assorted STATIC EXCLUDE_FROM_ALL held_out.cu kernels.cu)
launchfit_internal(launchfit_assorted)
target_link_libraries(launchfit_assorted PUBLIC launchfit::interfaces CUDA::cudart_static)
