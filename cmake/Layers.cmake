add_library(kw_options INTERFACE)
target_include_directories(kw_options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_features(kw_options INTERFACE cxx_std_20)
# The reference must round every operation as written.
target_compile_options(kw_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                       -ffp-contract=off $<$<BOOL:${KW_WERROR}>:-Werror>)
# GCC 12.4, which conda-forge has, sees a false overflow in `vector = {x}`.
if(KW_WERROR AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.4")
  target_compile_options(kw_options INTERFACE -Wno-error=array-bounds)
endif()
target_link_libraries(kw_options INTERFACE ${kw_fmt} nlohmann_json::nlohmann_json Threads::Threads)

# kw_layer(NAME SOURCE...) compiles sources as the object library kw_NAME, part of libkernwright.
function(kw_layer name)
  add_library(kw_${name} OBJECT ${ARGN})
  set_target_properties(kw_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(kw_${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(kw_${name} PRIVATE kw_options)
  target_link_libraries(kernwright PRIVATE kw_${name})
endfunction()
