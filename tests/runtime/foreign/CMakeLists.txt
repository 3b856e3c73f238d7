file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(foreign ${sources})
target_link_libraries(foreign_test PRIVATE kw_test_support)
target_compile_definitions(foreign_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                           KW_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
add_dependencies(foreign_test kernwright_tool)
