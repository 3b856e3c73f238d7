file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(fuzz ${sources})
target_compile_definitions(fuzz_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>")
add_dependencies(fuzz_test kernwright_tool)
