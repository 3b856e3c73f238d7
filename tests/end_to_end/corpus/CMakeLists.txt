find_package(nlohmann_json 3.11 REQUIRED)
kw_test(corpus corpus_test.cc)
target_link_libraries(corpus_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(corpus_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                                               KW_CORPUS="${PROJECT_SOURCE_DIR}/examples/corpus")
add_dependencies(corpus_test kernwright_tool)

set(settings "PYTHONPATH=${PROJECT_SOURCE_DIR}/benchmarks" "KW_TOOL=$<TARGET_FILE:kernwright_tool>")
get_target_property(cuda_folders kw_cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
if(cuda_folders)
  add_library(recording_driver MODULE recording_driver.cc)
  target_link_libraries(recording_driver PRIVATE kw_options kw_cuda_headers)
  kw_never_sanitize(recording_driver)
  set_target_properties(
    recording_driver PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME libcuda.so.1
                                LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/driver")
  add_dependencies(corpus_test recording_driver)
  list(APPEND settings "KW_RECORDING_DRIVER=$<TARGET_FILE_DIR:recording_driver>")
endif()

find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  kw_add_test(corpus_comparison "${CMAKE_COMMAND}" -E env ${settings}
              "${Python3_EXECUTABLE}" -B -m unittest discover --start-directory tests/end_to_end/corpus)
else()
  message(WARNING "The corpus comparison's tests need Python 3.11, so they are left out")
endif()
