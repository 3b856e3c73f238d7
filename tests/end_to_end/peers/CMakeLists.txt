find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  kw_add_test(peers "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/benchmarks"
              "KW_TOOL=$<TARGET_FILE:kernwright_tool>"
              "${Python3_EXECUTABLE}" -B -m unittest discover --start-directory tests/end_to_end/peers)
else()
  message(WARNING "The peer benchmark's tests need Python 3.11, so they are left out")
endif()
