find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  kw_add_test(lint "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts"
              "KW_BUILD_DIR=${PROJECT_BINARY_DIR}" "${Python3_EXECUTABLE}" -B -m unittest discover
              --start-directory tests/scripts)
endif()
