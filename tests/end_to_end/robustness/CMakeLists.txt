kw_test(system_memory system_memory_test.cc)

foreach(subject limits files faults)
  kw_numpy_test(robustness_${subject} tests.end_to_end.robustness.test_${subject}
                "KW_STAND_IN_GPU=${PROJECT_BINARY_DIR}/tests/runtime/gpu" "KW_SANITIZE=${KW_SANITIZE}")
endforeach()
