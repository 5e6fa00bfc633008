launchfit_tool_library(campaign)
target_link_libraries(launchfit_campaign PRIVATE CUDA::cudart_static ${LAUNCHFIT_YAML_TARGET})
