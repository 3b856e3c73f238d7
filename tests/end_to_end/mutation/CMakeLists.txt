add_library(kw_mutation STATIC behaviour.cc mutants.cc study.cc)
target_link_libraries(kw_mutation PUBLIC kw_test_support)

kw_test(mutation mutation_test.cc)
target_link_libraries(mutation_test PRIVATE kw_mutation)

# It takes minutes, so it is run by hand; see docs/verification.md.
add_executable(mutation_study mutation_study.cc)
target_link_libraries(mutation_study PRIVATE kw_mutation)
foreach(target kw_mutation mutation_study)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
