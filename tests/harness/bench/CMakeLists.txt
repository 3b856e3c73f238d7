find_package(nlohmann_json 3.11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(bench ${sources})
target_link_libraries(bench_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(bench_test PRIVATE KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>"
                           KW_STAND_IN_GPU="${PROJECT_BINARY_DIR}/tests/runtime/gpu")
add_dependencies(bench_test kernwright_tool bench_examples)

# The stand-ins are defined later, and only where their vendors' headers are.
function(kw_need_stand_ins)
  foreach(library stand_in_cuda stand_in_cupti)
    if(TARGET ${library})
      foreach(suite bench compare tune)
        add_dependencies(${suite}_test ${library})
      endforeach()
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}/tests" CALL kw_need_stand_ins)
