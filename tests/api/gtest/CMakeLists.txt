# A suite as a user writes it, some of whose tests fail on purpose. flags_test.cc runs it.
add_executable(sample_suite sample_suite.cc)
target_compile_options(sample_suite PRIVATE -O0)
target_link_libraries(sample_suite PRIVATE kernwright::gtest kw_options)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
kw_test(gtest_library ${sources})
target_link_libraries(gtest_library_test PRIVATE kernwright::gtest)
target_compile_definitions(gtest_library_test
                           PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>")
add_dependencies(gtest_library_test kernwright_tool sample_suite)
