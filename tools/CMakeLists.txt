file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kernwright_tool ${sources})
add_executable(kernwright::tool ALIAS kernwright_tool)
target_link_libraries(kernwright_tool PRIVATE kernwright kw_options
                      $<IF:$<TARGET_EXISTS:gflags_static>,gflags_static,${kw_gflags}>)
target_compile_definitions(kernwright_tool PRIVATE KW_VERSION="${PROJECT_VERSION}")
set_target_properties(kernwright_tool PROPERTIES OUTPUT_NAME kernwright)
add_dependencies(kernwright_tool kernwright_worker)
