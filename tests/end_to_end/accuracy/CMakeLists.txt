kw_test(accuracy accuracy_test.cc sweep.cc)
target_link_libraries(accuracy_test PRIVATE kw_test_support)
# It goes through hundreds of millions of elements.
set_source_files_properties(sweep.cc PROPERTIES COMPILE_OPTIONS -O2)
