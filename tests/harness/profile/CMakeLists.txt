find_package(nlohmann_json 3.11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(profile ${sources})
target_link_libraries(profile_test PRIVATE kernwright::gtest nlohmann_json::nlohmann_json)
target_compile_definitions(profile_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                           KW_STAND_IN_GPU="${PROJECT_BINARY_DIR}/tests/runtime/gpu")
add_dependencies(profile_test kernwright_tool stand_ins)
