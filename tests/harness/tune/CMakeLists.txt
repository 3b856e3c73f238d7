add_executable(paced_worker paced_worker.cc)
target_link_libraries(paced_worker PRIVATE kernwright kw_options)

find_package(nlohmann_json 3.11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
kw_test(tune ${sources})
target_link_libraries(tune_test PRIVATE kw_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(
  tune_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                    KW_STAND_IN_GPU="${PROJECT_BINARY_DIR}/tests/runtime/gpu"
                    KW_PACED_WORKER="$<TARGET_FILE:paced_worker>")
add_dependencies(tune_test kernwright_tool paced_worker)
