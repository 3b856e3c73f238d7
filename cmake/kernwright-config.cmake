# Defines kernwright::kernwright, kernwright::bench_main and kernwright::tool; and kernwright::gtest
# where GoogleTest and gflags are found. Ask for the component `gtest` to require that one.
include("${CMAKE_CURRENT_LIST_DIR}/kernwright-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KernwrightSanitize.cmake")

set(kernwright_gtest_FOUND FALSE)
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/kernwright-gtest-targets.cmake")
  if(NOT TARGET GTest::gmock)
    find_package(GTest QUIET)
  endif()
  # A program can hold only one gflags, so the project's own is used if it has one.
  if(NOT TARGET gflags AND NOT TARGET gflags::gflags)
    find_package(gflags QUIET)
  endif()
  if(TARGET GTest::gmock AND (TARGET gflags OR TARGET gflags::gflags))
    include("${CMAKE_CURRENT_LIST_DIR}/kernwright-gtest-targets.cmake")
    if(TARGET gflags::gflags)
      get_target_property(kernwright_links kernwright::gtest INTERFACE_LINK_LIBRARIES)
      list(TRANSFORM kernwright_links REPLACE "LINK_ONLY:gflags>" "LINK_ONLY:gflags::gflags>")
      set_property(TARGET kernwright::gtest PROPERTY INTERFACE_LINK_LIBRARIES ${kernwright_links})
    endif()
    set(kernwright_gtest_FOUND TRUE)
  endif()
endif()

foreach(kernwright_component IN LISTS kernwright_FIND_COMPONENTS)
  if(kernwright_FIND_REQUIRED_${kernwright_component} AND NOT kernwright_${kernwright_component}_FOUND)
    set(kernwright_FOUND FALSE)
    string(CONCAT kernwright_NOT_FOUND_MESSAGE "The component '${kernwright_component}' is missing. "
                  "The only one is 'gtest', which needs GoogleTest, GoogleMock and gflags.")
  endif()
endforeach()
