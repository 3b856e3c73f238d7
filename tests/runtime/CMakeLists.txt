file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(runtime ${sources})
target_compile_options(runtime_test PRIVATE ${kw_jit_caller_flags})

# They rename the vendors' words with macros, which must not reach the next file.
file(GLOB stand_in_sources stand_ins/*.cc)
set_source_files_properties(${stand_in_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(stand_in_gpu SHARED stand_ins/gpu.cc stand_ins/tuning.cc)
target_sources(stand_in_gpu PRIVATE stand_ins/node.cc)
set_property(SOURCE stand_ins/node.cc PROPERTY COMPILE_OPTIONS -O2)
target_link_libraries(stand_in_gpu PRIVATE kw_options)
target_compile_options(stand_in_gpu PRIVATE -O0)
kw_never_sanitize(stand_in_gpu)
target_link_libraries(runtime_test PRIVATE stand_in_gpu ${CMAKE_DL_LIBS})
target_compile_definitions(runtime_test PRIVATE "KW_STAND_INS=\"${CMAKE_CURRENT_BINARY_DIR}\"")

add_custom_target(stand_ins)
add_dependencies(runtime_test stand_ins)

# kw_stand_in(NAME ROOT FILE SOURCE) builds ROOT/lib/FILE, which a test selects through KW_CUDA_ROOT
# or KW_HIP_ROOT. A module has no soname, so the loader never takes it for the real library.
function(kw_stand_in name root file source)
  add_library(stand_in_${name} MODULE stand_ins/${source})
  target_link_libraries(stand_in_${name} PRIVATE kw_options stand_in_gpu)
  target_compile_options(stand_in_${name} PRIVATE -O0)
  kw_never_sanitize(stand_in_${name})
  set_target_properties(
    stand_in_${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
                                LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${root}/lib")
  add_dependencies(stand_ins stand_in_${name})
endfunction()

get_target_property(cuda_folders kw_cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
if(cuda_folders)
  kw_stand_in(cuda gpu libcuda.so.1 cuda.cc)
  target_sources(stand_in_cuda PRIVATE stand_ins/cuda_links.cc)
  target_link_libraries(stand_in_cuda PRIVATE kw_cuda_headers)
  kw_stand_in(nvml gpu libnvidia-ml.so.1 nvml.cc)
  find_path(cupti_header cupti_activity.h PATHS ${cuda_folders} NO_DEFAULT_PATH NO_CACHE)
  if(cupti_header)
    kw_stand_in(cupti gpu libcupti.so.13 cupti.cc)
    target_link_libraries(stand_in_cupti PRIVATE kw_cuda_headers)
    if(EXISTS "${cupti_header}/cupti_range_profiler.h")
      target_sources(stand_in_cupti PRIVATE stand_ins/cupti_profiler.cc)
    endif()
  endif()
  find_path(nvrtc_header nvrtc.h PATHS ${cuda_folders} NO_DEFAULT_PATH NO_CACHE)
  if(nvrtc_header)
    foreach(minor 1 9)
      kw_stand_in(nvrtc_${minor} nvrtc_12.${minor} libnvrtc.so.12 nvrtc.cc)
      target_link_libraries(stand_in_nvrtc_${minor} PRIVATE kw_cuda_headers)
      target_compile_definitions(stand_in_nvrtc_${minor} PRIVATE KW_NVRTC_MINOR=${minor})
    endforeach()
  endif()
endif()

find_path(hip_include hip/hip_runtime_api.h HINTS "${KW_HIP_ROOT}" /opt/rocm PATH_SUFFIXES include
          NO_CACHE)
if(hip_include)
  kw_stand_in(hip gpu libamdhip64.so.7 hip.cc)
  target_sources(stand_in_hip PRIVATE stand_ins/hip_links.cc)
  target_include_directories(stand_in_hip SYSTEM PRIVATE "${hip_include}")
  target_compile_definitions(stand_in_hip PRIVATE __HIP_PLATFORM_AMD__)
endif()

# The library's own version decides how it is called, so one file name serves ROCm 6 and 7.
if(TARGET kw_rocprofiler_headers AND hip_include)
  kw_stand_in(rocprofiler rocprofiler librocprofiler-sdk.so.1 rocprofiler.cc)
  target_link_libraries(stand_in_rocprofiler PRIVATE kw_rocprofiler_headers)
  kw_test(rocprofiler rocprofiler/rocprofiler_test.cc)
  target_compile_definitions(rocprofiler_test PRIVATE "KW_STAND_INS=\"${CMAKE_CURRENT_BINARY_DIR}\"")
  add_dependencies(rocprofiler_test stand_in_hip stand_in_rocprofiler)
endif()
