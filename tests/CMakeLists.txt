# Tests keep out of the user's caches.
set(kw_test_environment "KW_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
                        "CUDA_CACHE_PATH=${PROJECT_BINARY_DIR}/test-cache/nvidia")
# As in the worker: spinning threads would starve the tests that run beside them.
list(APPEND kw_test_environment OMP_WAIT_POLICY=passive)

# A locale with a decimal comma, built here so that the system's need not change.
find_program(KW_LOCALEDEF localedef PATHS /usr/bin NO_DEFAULT_PATH)
if(KW_LOCALEDEF AND EXISTS /usr/share/i18n/locales/de_DE)
  set(locales "${PROJECT_BINARY_DIR}/locales")
  file(MAKE_DIRECTORY "${locales}")
  add_custom_command(
    OUTPUT "${locales}/de_DE.UTF-8/LC_NUMERIC"
    COMMAND "${KW_LOCALEDEF}" -i de_DE -f UTF-8 "${locales}/de_DE.UTF-8"
    VERBATIM)
  add_custom_target(kw_test_locale ALL DEPENDS "${locales}/de_DE.UTF-8/LC_NUMERIC")
  list(APPEND kw_test_environment "LOCPATH=${locales}")
endif()

set(kw_test_seconds 1800)
if(KW_SANITIZE)
  # The instrumented emulator is several times slower.
  set(kw_test_seconds 10800)
endif()

# kw_add_test(NAME COMMAND...) registers a command that CTest runs from the repository's root.
function(kw_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${kw_test_environment}"
                                          TIMEOUT ${kw_test_seconds})
endfunction()

# kw_test(NAME SOURCE...) builds the GoogleTest program NAME_test and registers it with CTest.
function(kw_test name)
  add_executable(${name}_test ${ARGN})
  # Tests spend their time in the library, so optimising them only slows the build.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE kernwright kw_options GTest::gmock GTest::gtest_main)
  # ./check counts the cases in these reports.
  kw_add_test(${name} ${name}_test
              "--gtest_output=xml:${PROJECT_BINARY_DIR}/test-results/${name}.xml")
endfunction()

# A stand-in for a vendor's library is also loaded by programs that have no sanitizer, such as Python.
function(kw_never_sanitize target)
  if(KW_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endfunction()

# kw_numpy_test(NAME MODULE [VARIABLE=VALUE...]) registers Python tests of the tool.
set(KW_TEST_PYTHON "" CACHE FILEPATH "A Python, 3.11 or later, with tests/requirements.txt")
function(kw_numpy_test name module)
  if(NOT KW_TEST_PYTHON)
    message(WARNING "The ${name} tests need KW_TEST_PYTHON, so they are left out")
    return()
  endif()
  kw_add_test(${name} "${CMAKE_COMMAND}" -E env "KW_TOOL=$<TARGET_FILE:kernwright_tool>" ${ARGN}
              "${KW_TEST_PYTHON}" -B -m unittest ${module})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()

# Never built. It gives clang-tidy the flags of the files that only other builds compile.
set(other_builds ../runtime/cuda/without_cuda.cc ../runtime/cuda/without_cupti.cc
                 ../runtime/cuda/without_cupti_counters.cc ../cmake/portable/fmt.cc
                 ../examples/consumer/consumer_test.cc end_to_end/package/other_llvm/main.cc)
add_library(kw_only_linted OBJECT EXCLUDE_FROM_ALL ${other_builds})
target_link_libraries(kw_only_linted PRIVATE kernwright kw_options)
target_include_directories(kw_only_linted SYSTEM PRIVATE /usr/lib/llvm-14/include)
target_compile_definitions(kw_only_linted PRIVATE KERNELS="kernels")
