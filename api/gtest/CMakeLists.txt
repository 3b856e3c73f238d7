# kernwright::gtest. Of our headers it uses only the public ones and those of support/.
if(NOT TARGET GTest::gmock)
  find_package(GTest QUIET)
endif()
if(NOT TARGET GTest::gmock)
  message(STATUS "No GoogleTest with gMock: kernwright::gtest is left out")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(kernwright_gtest STATIC ${sources})
# In an object of its own, so that the linker leaves it out of a program that has a main.
set_property(SOURCE main.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
add_library(kernwright::gtest ALIAS kernwright_gtest)
set_target_properties(kernwright_gtest PROPERTIES EXPORT_NAME gtest POSITION_INDEPENDENT_CODE ON)
# The work is done in libkernwright, so optimising this would only slow the build.
target_compile_options(kernwright_gtest PRIVATE -O0 -Wall -Wextra -Wno-missing-field-initializers
                       $<$<BOOL:${KW_WERROR}>:-Werror>)
target_include_directories(kernwright_gtest PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(kernwright_gtest PUBLIC kernwright GTest::gmock GTest::gtest)
target_link_libraries(kernwright_gtest PRIVATE ${kw_gflags})
