find_package(OpenMP REQUIRED COMPONENTS CXX)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(reference ${sources})
target_link_libraries(reference_test PRIVATE kw_test_support OpenMP::OpenMP_CXX)
