# Instruments everything that this project builds. scripts/sanitize sets these options.
set(KW_SANITIZE "" CACHE STRING "address (with UBSan), or thread")
option(KW_LIBFUZZER "Build fuzz_parsers, and instrument the library for it" OFF)

if(KW_SANITIZE AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "KW_SANITIZE needs Clang")
endif()

# The emulator drops fibers without returning from their functions. So its code is built with
# kw_fiber_flags, which keep a sanitizer from recording stack frames.
set(kw_fiber_flags "")
# UBSan checks an indirect call by reading the bytes before the function. Code that we compile at run
# time may start a page, so its callers are built with kw_jit_caller_flags.
set(kw_jit_caller_flags "")
if(KW_SANITIZE STREQUAL "address")
  # vptr needs the type information of LLVM's classes, which a build of LLVM may lack.
  set(kw_sanitizer_flags -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  set(kw_fiber_flags "SHELL:-mllvm -asan-stack=0")
  set(kw_jit_caller_flags -fno-sanitize=function)
elseif(KW_SANITIZE STREQUAL "thread")
  set(kw_sanitizer_flags -fsanitize=thread)
  set(kw_fiber_flags "SHELL:-mllvm -tsan-instrument-func-entry-exit=0")
elseif(KW_SANITIZE)
  message(FATAL_ERROR "KW_SANITIZE is 'address' or 'thread', not '${KW_SANITIZE}'")
endif()
if(KW_LIBFUZZER)
  if(NOT KW_SANITIZE STREQUAL "address")
    message(FATAL_ERROR "KW_LIBFUZZER needs KW_SANITIZE=address")
  endif()
  list(APPEND kw_sanitizer_flags -fsanitize=fuzzer-no-link)
endif()

if(KW_SANITIZE)
  add_compile_options(${kw_sanitizer_flags} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${kw_sanitizer_flags})
  # TSan cannot see an OpenMP runtime's barriers, and Debian installs Clang's for one version at a
  # time. So parallel loops run on one thread, and GCC's library only answers calls to omp_*.
  set(OpenMP_CXX_FLAGS -fopenmp-simd)
  set(OpenMP_CXX_LIB_NAMES gomp)
  set(OpenMP_gomp_LIBRARY -lgomp)
endif()
