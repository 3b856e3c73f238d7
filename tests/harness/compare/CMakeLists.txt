find_package(nlohmann_json 3.11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(compare ${sources})
target_link_libraries(compare_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(compare_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                           KW_STAND_IN_GPU="${PROJECT_BINARY_DIR}/tests/runtime/gpu")
add_dependencies(compare_test kernwright_tool)
