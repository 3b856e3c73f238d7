find_package(rapidcheck REQUIRED)

kw_test(properties properties_test.cc)
target_link_libraries(properties_test PRIVATE rapidcheck)
# Run by hand, the program draws another seed each time.
set_property(TEST properties APPEND PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=500")
