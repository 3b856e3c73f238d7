set(KW_ROCPROFILER_HEADERS "" CACHE PATH "A folder that holds rocprofiler-sdk/, searched before ROCm")

kw_layer(hip_counters additive.cc dispatch_ranges.cc hip_counters.cc metric_set.cc
         polling_sampler.cc)
target_link_libraries(kw_hip_counters PRIVATE kw_llvm)

find_path(rocprofiler_include rocprofiler-sdk/rocprofiler.h NO_CACHE PATH_SUFFIXES include
          HINTS "${KW_ROCPROFILER_HEADERS}" ${kw_HIP_hints})
set(rocprofiler_usable FALSE)
if(rocprofiler_include)
  # Headers that are too old, or that lack HIP's and HSA's, cost the counters and not the build.
  try_compile(
    rocprofiler_usable
    SOURCE_FROM_CONTENT probe.cc "#include \"runtime/hip/counters/rocprofiler/api.h\"\nint main() {}"
    CMAKE_FLAGS
      "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/include;${rocprofiler_include}"
    COMPILE_DEFINITIONS -D__HIP_PLATFORM_AMD__
    CXX_STANDARD 20
    OUTPUT_VARIABLE rocprofiler_log NO_CACHE)
  if(NOT rocprofiler_usable)
    string(REGEX MATCH "[^\n]*error[^\n]*" rocprofiler_log "${rocprofiler_log}")
    message(WARNING "Cannot use rocprofiler-sdk in ${rocprofiler_include}: ${rocprofiler_log}")
  endif()
endif()

if(rocprofiler_usable)
  add_library(kw_rocprofiler_headers INTERFACE)
  target_include_directories(kw_rocprofiler_headers SYSTEM INTERFACE "${rocprofiler_include}")
  target_compile_definitions(kw_rocprofiler_headers INTERFACE __HIP_PLATFORM_AMD__)
  kw_layer(rocprofiler rocprofiler/agent.cc rocprofiler/api.cc rocprofiler/dispatch_service.cc
           rocprofiler/registration.cc)
  target_link_libraries(kw_rocprofiler PRIVATE kw_rocprofiler_headers)
else()
  message(STATUS "No headers of rocprofiler-sdk: this build cannot read an AMD GPU's counters")
  target_sources(kw_hip_counters PRIVATE without_rocprofiler.cc)
endif()
