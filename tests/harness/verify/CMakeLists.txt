add_executable(unreliable_worker unreliable_worker.cc)
target_link_libraries(unreliable_worker PRIVATE kernwright kw_options)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
kw_test(harness ${sources})
target_link_libraries(harness_test PRIVATE kw_test_support)
target_compile_definitions(harness_test
                           PRIVATE KW_UNRELIABLE_WORKER="$<TARGET_FILE:unreliable_worker>")
add_dependencies(harness_test unreliable_worker kernwright_worker)
