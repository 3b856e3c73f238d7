add_executable(list_ops list_ops.cc)
target_compile_options(list_ops PRIVATE -O0)
target_link_libraries(list_ops PRIVATE kernwright kw_options)

kw_numpy_test(oracle tests.end_to_end.oracle.test_ops "KW_LIST_OPS=$<TARGET_FILE:list_ops>")
