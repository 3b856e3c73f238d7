find_package(nlohmann_json 3.11 REQUIRED)
kw_test(health judge_test.cc command_test.cc)
target_link_libraries(health_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(health_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                           KW_STAND_IN_GPU="${PROJECT_BINARY_DIR}/tests/runtime/gpu")
add_dependencies(health_test kernwright_tool stand_ins)
