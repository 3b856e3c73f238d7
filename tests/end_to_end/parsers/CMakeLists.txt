# Every build compiles the fuzzer's entry points, so that they stay right.
add_library(kw_parser_targets OBJECT fuzz_parsers.cc seeds.cc targets.cc)
target_compile_options(kw_parser_targets PRIVATE -O0)
target_link_libraries(kw_parser_targets PUBLIC kernwright kw_options)

kw_test(parsers parsers_test.cc)
target_link_libraries(parsers_test PRIVATE kw_parser_targets)

if(KW_LIBFUZZER)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE kw_parser_targets)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()
