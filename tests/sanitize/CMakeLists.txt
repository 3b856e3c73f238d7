find_program(nvcc nvcc HINTS ${kw_CUDA_hints} PATH_SUFFIXES bin NO_CACHE)
if(NOT TARGET kw_gpu OR NOT nvcc OR KW_SANITIZE)
  message(STATUS "The tests of `sanitize` need nvcc, and a build without sanitizers")
  return()
endif()
file(REAL_PATH "${nvcc}" nvcc)
cmake_path(SET toolkit NORMALIZE "${nvcc}/../../")
set(programs "${CMAKE_CURRENT_BINARY_DIR}/programs")
file(MAKE_DIRECTORY "${programs}")

kw_test(sanitize sanitize_test.cc call_test.cc)
target_link_libraries(sanitize_test PRIVATE kw_test_support)
target_compile_definitions(sanitize_test PRIVATE "KW_PROGRAMS=\"${programs}\""
                           KW_TOOL_FOLDER="$<TARGET_FILE_DIR:kernwright_tool>")
add_dependencies(sanitize_test kernwright_tool kw_libraries)

# The runtime's tests for a CUDA GPU, on our driver. Only a cubin that is compiled now has PTX there.
kw_add_test(runtime_on_our_driver sh -c
  [[cache=$(mktemp -d) && KW_CACHE_DIR=$cache LD_LIBRARY_PATH=$0 "$@"
    status=$? && rm -r "$cache" && exit $status]]
  "$<TARGET_FILE_DIR:kw_gpu>" "$<TARGET_FILE:kernwright_tool>" sanitize --
  "$<TARGET_FILE:runtime_test>" "--gtest_filter=On/AnyDevice.*/cuda_gpu:On/AnyGpu.*/cuda_gpu:On/CudaModules.*")
set_tests_properties(runtime_on_our_driver PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED)

find_library(cudart cudart HINTS "${toolkit}" PATH_SUFFIXES lib64 lib NO_CACHE REQUIRED)
find_library(nvrtc nvrtc HINTS "${toolkit}" PATH_SUFFIXES lib64 lib NO_CACHE REQUIRED)
find_library(cudart_static cudart_static HINTS "${toolkit}" PATH_SUFFIXES lib64 lib NO_CACHE REQUIRED)

# kw_program(NAME SOURCE...) builds a user's program. With no driver here, it links against ours.
function(kw_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${programs}" LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE kw_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(sanitize_test ${name})
endfunction()

# kw_cuda_program(NAME FILE RUNTIME NVCC_OPTION...) does so for a file of programs/.
function(kw_cuda_program name file runtime)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND "${nvcc}" -c -w -std=c++20 -Xcompiler -fPIC ${ARGN} -MD -MF ${name}.d -o ${name}.o
            "${CMAKE_CURRENT_SOURCE_DIR}/programs/${file}"
    DEPENDS programs/${file}
    DEPFILE ${name}.d
    VERBATIM COMMAND_EXPAND_LISTS)
  kw_program(${name} ${name}.o)
  target_link_libraries(${name} PRIVATE "${runtime}")
endfunction()

set(with_lines -arch=compute_90 -lineinfo)
kw_cuda_program(cases cases.cu "${cudart}" ${with_lines} -g)
kw_cuda_program(libraries libraries.cu "${cudart}" ${with_lines})
kw_cuda_program(probe probe.cu "${cudart}" ${with_lines})
kw_cuda_program(im2col im2col.cu "${cudart}" ${with_lines})
kw_cuda_program(static_runtime smallest.cu "${cudart_static}" ${with_lines})
kw_cuda_program(only_cubin smallest.cu "${cudart}" -gencode arch=compute_90,code=sm_90)
kw_cuda_program(callable_suite callable_suite.cu "${cudart}" ${with_lines} "-I${PROJECT_SOURCE_DIR}/include")
target_link_libraries(probe PRIVATE kw_gpu)
target_link_libraries(im2col PRIVATE kw_gpu)
target_link_libraries(callable_suite PRIVATE kernwright::gtest)

set(example "${PROJECT_SOURCE_DIR}/examples/sanitize/compiler_test.cc")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${example}")
file(READ "${example}" source)
string(REPLACE "__syncthreads();" "" source "${source}")
file(CONFIGURE OUTPUT without_barrier.cc CONTENT "${source}" @ONLY)
kw_program(compiler_test "${example}")
kw_program(compiler_test_without_barrier "${CMAKE_CURRENT_BINARY_DIR}/without_barrier.cc")
foreach(name compiler_test compiler_test_without_barrier)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE "${cudart}" "${nvrtc}" kw_gpu GTest::gtest_main)
endforeach()

# Debian's HIP 5 has hipRTC in its runtime.
find_library(amdhip libamdhip64.so.5 NO_CACHE)
if(amdhip AND EXISTS /usr/include/hip/hiprtc.h)
  kw_program(hip_program programs/hip_program.cc)
  target_compile_definitions(hip_program PRIVATE __HIP_PLATFORM_AMD__)
  target_link_libraries(hip_program PRIVATE "${amdhip}")
endif()
