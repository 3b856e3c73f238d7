if(NOT TARGET kw_python OR NOT KW_TEST_PYTHON)
  message(WARNING "The Python package's tests need KW_BUILD_PYTHON and KW_TEST_PYTHON, so they are left out")
  return()
endif()

# With these, pytest and PyTorch find our entry points in the build, as they do once it is installed.
set(metadata "${PROJECT_BINARY_DIR}/python/kernwright-${PROJECT_VERSION}.dist-info")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/pyproject.toml")
file(READ "${PROJECT_SOURCE_DIR}/pyproject.toml" project)
string(REGEX MATCHALL "\\[project\\.entry-points\\.[^[]*" groups "${project}")
list(JOIN groups "" groups)
string(REGEX REPLACE "project\\.entry-points\\.|\"" "" groups "${groups}")
file(CONFIGURE OUTPUT "${metadata}/entry_points.txt" CONTENT "${groups}")
file(CONFIGURE OUTPUT "${metadata}/METADATA"
     CONTENT "Metadata-Version: 2.1\nName: kernwright\nVersion: ${PROJECT_VERSION}\n")

function(kw_pytest name)
  kw_add_test(${name} "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
              "KW_TOOL=$<TARGET_FILE:kernwright_tool>"
              "TRITON_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache/triton"
              "TORCHINDUCTOR_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache/inductor"
              "${KW_TEST_PYTHON}" -m pytest --quiet -p no:cacheprovider
              "--junit-xml=${PROJECT_BINARY_DIR}/test-results/${name}.xml" ${ARGN})
endfunction()

# A file is a test, so that CTest can run two at once.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "(^|/)test_([^/]*)\\.py$" "\\1\\2" name "${file}")
  string(MAKE_C_IDENTIFIER "python_${name}" name)
  kw_pytest(${name} "tests/python/${file}")
endforeach()
if(EXISTS "${PROJECT_SOURCE_DIR}/examples/python")
  kw_pytest(python_examples examples/python)
endif()
