add_subdirectory(oracle/reference)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$|^oracle/reference/")
kw_layer(harness ${sources})
target_link_libraries(kw_harness PRIVATE OpenMP::OpenMP_CXX kw_llvm ${CMAKE_DL_LIBS})
target_include_directories(kw_harness SYSTEM PRIVATE "${KW_BOOST_INCLUDE}")

file(GLOB limit_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     hardware/health/limits/*.json)
kw_embed(kw_harness standalone_sources artifacts/export/standalone.cuh)
kw_embed(kw_harness page_style results/page/page.css)
kw_embed(kw_harness tune_sources timing/tune/device_checks.cu)
kw_embed(kw_harness bench_sources timing/bench/evict_l2.cu timing/bench/instruments.cu)
kw_embed(kw_harness health_sources hardware/health/pattern.cu)
kw_embed(kw_harness health_limit_files ${limit_files})

# The library looks for its worker in its own folder.
add_executable(kernwright_worker dispatch/main.cc)
target_link_libraries(kernwright_worker PRIVATE kernwright kw_options)
set_target_properties(kernwright_worker PROPERTIES
  OUTPUT_NAME kernwright-worker
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
  INSTALL_RPATH "$ORIGIN")
