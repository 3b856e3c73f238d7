# kernwright_sanitize(TARGET [FLAG...]) has CTest run that program under `kernwright sanitize`, with
# those flags. Call it before `add_test` or `gtest_discover_tests`. With -DKERNWRIGHT_SANITIZE=OFF it
# does nothing, as suits a machine with a GPU.
option(KERNWRIGHT_SANITIZE "Run the tests that kernwright_sanitize names on the emulator" ON)

function(kernwright_sanitize target)
  if(NOT KERNWRIGHT_SANITIZE)
    return()
  endif()
  get_target_property(imported kernwright::tool IMPORTED)
  if(imported)
    get_target_property(tool kernwright::tool LOCATION)
  else()
    get_target_property(folder kernwright_tool RUNTIME_OUTPUT_DIRECTORY)
    set(tool "${folder}/kernwright")
    add_dependencies(${target} kernwright_tool kw_libraries)
  endif()
  set_property(TARGET ${target} PROPERTY CROSSCOMPILING_EMULATOR "${tool}" sanitize ${ARGN} --)
  # Since CMake 3.29, that one may count only in a cross build.
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.29)
    set_property(TARGET ${target} PROPERTY CROSSCOMPILING_EMULATOR)
    set_property(TARGET ${target} PROPERTY TEST_LAUNCHER "${tool}" sanitize ${ARGN} --)
  endif()
  set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY Shared)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-lineinfo>)
endfunction()
