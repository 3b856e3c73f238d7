file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(suites ${sources})
target_link_libraries(suites_test PRIVATE kw_test_support kernwright::gtest)
# The longest by far, so it starts first.
set_tests_properties(suites PROPERTIES COST 1000)
