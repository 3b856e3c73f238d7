# Finds all that the product is built with, and names everything that is missing in one message.
set(kw_missing "")
macro(kw_need what debian_package)
  if(NOT (${ARGN}))
    string(APPEND kw_missing "    ${what} (on Debian: ${debian_package})\n")
  endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  kw_need("GCC 12 or later, not ${CMAKE_CXX_COMPILER_VERSION}" g++
          CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
endif()
find_package(Threads REQUIRED)
find_package(OpenMP QUIET COMPONENTS CXX)
kw_need("the compiler's OpenMP" g++ OpenMP_CXX_FOUND)

find_package(fmt 9 QUIET)
# 11 has moved what we take from fmt/core.h and fmt/format.h.
kw_need("fmt 9 or 10" libfmt-dev fmt_FOUND AND fmt_VERSION VERSION_LESS 11)
set(kw_fmt fmt::fmt)

find_package(nlohmann_json 3.11 QUIET)
kw_need("nlohmann/json 3.11 or later" nlohmann-json3-dev nlohmann_json_FOUND)

find_path(KW_DLPACK_INCLUDE dlpack/dlpack.h)
kw_need("DLPack's header" libdlpack-dev KW_DLPACK_INCLUDE)

# Boost and gflags are static where they can be, so that an installed tool needs neither.
find_path(KW_BOOST_INCLUDE boost/context/fiber.hpp)
find_library(KW_BOOST_CONTEXT NAMES libboost_context.a boost_context)
kw_need("Boost's headers and Boost.Context" libboost-context-dev KW_BOOST_INCLUDE AND KW_BOOST_CONTEXT)

# A program can hold only one gflags, so the one that an enclosing project has found is used.
if(NOT TARGET gflags AND NOT TARGET gflags::gflags)
  find_package(gflags QUIET)
endif()
kw_need(gflags libgflags-dev TARGET gflags OR TARGET gflags::gflags)
set(kw_gflags gflags)
if(TARGET gflags::gflags)
  set(kw_gflags gflags::gflags)
endif()

find_package(LLVM 19.1 QUIET CONFIG HINTS /usr/lib/llvm-19 /usr/lib64/llvm19 /usr/lib/llvm19)
kw_need("LLVM 19.1, with its headers and static libraries" llvm-19-dev LLVM_FOUND)
if(LLVM_FOUND)
  kw_need("zlib's headers, for LLVM" zlib1g-dev NOT LLVM_ENABLE_ZLIB OR ZLIB_FOUND)
  kw_need("zstd's headers, for LLVM" libzstd-dev NOT LLVM_ENABLE_ZSTD OR zstd_FOUND)
  find_program(KW_BUILD_CLANG NAMES clang clang-19 HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH)
endif()
kw_need("Clang 19, beside LLVM's tools" clang-19 KW_BUILD_CLANG)

if(KW_BUILD_TESTS)
  find_package(GTest QUIET)
  kw_need("for the tests, GoogleTest with gMock" "libgtest-dev libgmock-dev" TARGET GTest::gmock)
endif()

if(kw_missing)
  message(FATAL_ERROR
    "The build needs what this system lacks:\n${kw_missing}"
    "Install those, or get all of them from conda-forge, and build in a new folder:\n"
    "    conda env create --file environment.yml && conda activate kernwright\n")
endif()

# kw_llvm links LLVM statically. libkernwright hides its symbols, because hipRTC and many of our
# users bring an LLVM of their own into the process.
llvm_map_components_to_libnames(kw_llvm_libraries orcjit native passes irreader linker object
                                filecheck symbolize)
add_library(kw_llvm INTERFACE)
target_include_directories(kw_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(kw_llvm INTERFACE ${kw_llvm_libraries})

if(kw_toolchain)
  include("${CMAKE_CURRENT_LIST_DIR}/portable/libraries.cmake")
endif()
