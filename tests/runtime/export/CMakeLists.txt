kw_test(export object_test.cc standalone_test.cc)
add_library(manual_kernels SHARED manual_kernels.cc)
target_link_libraries(manual_kernels PRIVATE kw_options stand_in_gpu)
kw_never_sanitize(manual_kernels)
target_link_libraries(export_test PRIVATE stand_in_gpu ${CMAKE_DL_LIBS})

get_target_property(cuda_folders kw_cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
set(cuda_include "")
if(cuda_folders)
  list(GET cuda_folders 0 cuda_include)
  target_sources(export_test PRIVATE layouts_test.cc)
  target_link_libraries(export_test PRIVATE kw_cuda_headers)
endif()
target_compile_definitions(
  export_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                      KW_DRIVERS="${PROJECT_BINARY_DIR}/tests/runtime/gpu/lib"
                      KW_LIBRARY_FOLDER="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
                      KW_CUDA_INCLUDE="${cuda_include}")
add_dependencies(export_test kernwright_tool manual_kernels stand_ins)
