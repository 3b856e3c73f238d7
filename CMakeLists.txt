cmake_minimum_required(VERSION 3.25)

option(KW_PORTABLE "Build with conda-forge's toolchain, for any Linux with glibc 2.28" OFF)
if(KW_PORTABLE)
  include(cmake/portable/toolchain.cmake)
endif()
project(Kernwright VERSION 0.1.0 LANGUAGES C CXX)

option(KW_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KW_BUILD_PYTHON "Build the Python package" OFF)
option(KW_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(KW_WERROR "Treat compiler warnings as errors" OFF)

# Also in a parent project: unoptimised, the reference and the emulator are too slow to use.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_CXX_FLAGS "-O2 ${CMAKE_CXX_FLAGS}")
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# First, since it chooses the OpenMP library.
include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/KernwrightSanitize.cmake)
include(cmake/Layers.cmake)
include(cmake/Unity.cmake)
include(cmake/VendorRoots.cmake)

add_library(kernwright SHARED)
# Later releases keep the API. Option structs may grow, so the ABI lasts for a minor version.
set_target_properties(kernwright PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(kernwright::kernwright ALIAS kernwright)
target_include_directories(kernwright PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(kernwright PUBLIC cxx_std_20)
set(kw_symbols "${PROJECT_SOURCE_DIR}/cmake/exported_symbols.map")
target_link_options(kernwright PRIVATE "LINKER:--version-script=${kw_symbols}" LINKER:--gc-sections
                    LINKER:--as-needed)
set_property(TARGET kernwright PROPERTY LINK_DEPENDS "${kw_symbols}")

foreach(layer support ir ops codegen runtime emulator harness api tools)
  add_subdirectory(${layer})
endforeach()

# GCC can emit an empty cold section with an unwind entry of its own. LLD keeps that entry in place
# of the next function's, and an exception that passes through that function then aborts.
foreach(optimised kernwright kernwright_tool)
  target_link_options(${optimised} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fuse-ld=bfd>)
endforeach()

if(KW_BUILD_PYTHON)
  add_subdirectory(api/python)
endif()

# What `./kw` builds: all that `cmake --install` needs.
add_custom_target(kw_product)
add_dependencies(kw_product kernwright_tool kernwright_bench_main kw_libraries)
if(TARGET kernwright_gtest)
  add_dependencies(kw_product kernwright_gtest)
endif()

if(KW_INSTALL)
  include(cmake/Package.cmake)
endif()

if(KW_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
  add_subdirectory(examples/bench)
endif()

if(KW_UNITY_BUILD)
  kw_unite("${PROJECT_SOURCE_DIR}")
endif()
