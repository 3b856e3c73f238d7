option(KW_USE_CUDA_HEADERS "Support NVIDIA GPUs if CUDA's headers are found" ON)

file(GLOB sources CONFIGURE_DEPENDS compile/*.cc device/*.cc device/counters/*.cc export/*.cc
     foreign/*.cc hip/*.cc launch/*.cc ptx/*.cc)
kw_layer(runtime ${sources} cuda/activity_timer.cc)
# Unoptimised, so that no loop becomes a call of the C library.
foreach(vendor CUDA HIP)
  list(APPEND launchers "${CMAKE_CURRENT_BINARY_DIR}/launcher_${vendor}.ll")
  add_custom_command(
    OUTPUT launcher_${vendor}.ll
    COMMAND "${KW_BUILD_CLANG}" -S -emit-llvm -O0 -fPIC -ffreestanding -fno-stack-protector -Wall
            -DKW_FOR_${vendor} "-I${PROJECT_SOURCE_DIR}" -o launcher_${vendor}.ll
            "${CMAKE_CURRENT_SOURCE_DIR}/export/launcher.c"
    DEPENDS export/launcher.c export/cuda_launch.h launch/host_table.h ../ir/size_guard.h
    VERBATIM)
endforeach()
kw_embed(kw_runtime export_launchers ${launchers})
target_link_libraries(kw_runtime PRIVATE kw_llvm ${CMAKE_DL_LIBS})
target_compile_options(kw_runtime PRIVATE ${kw_jit_caller_flags})
set_property(SOURCE device/vendor_library.cc PROPERTY COMPILE_DEFINITIONS
             ${kw_vendor_definitions} "KW_MULTIARCH=\"${CMAKE_LIBRARY_ARCHITECTURE}\"")

# Only the CUDA device and CUPTI need vendor headers. The tests read this target's folders too.
add_library(kw_cuda_headers INTERFACE)
set(cuda_version "")
if(KW_USE_CUDA_HEADERS)
  find_path(cuda_include cuda.h HINTS ${kw_CUDA_hints} PATH_SUFFIXES include NO_CACHE)
  if(cuda_include)
    file(STRINGS "${cuda_include}/cuda.h" cuda_version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
  endif()
endif()
if(cuda_version GREATER_EQUAL 12000)
  target_include_directories(kw_cuda_headers SYSTEM INTERFACE "${cuda_include}")
  target_sources(kw_runtime PRIVATE cuda/cuda_device.cc cuda/cuda_module.cc cuda/driver.cc)
  target_sources(kw_runtime PRIVATE cuda/capture.cc cuda/cuda_links.cc)
  find_path(cupti_include cupti_activity.h NO_DEFAULT_PATH NO_CACHE
            PATHS "${cuda_include}" "${cuda_include}/../extras/CUPTI/include")
else()
  message(STATUS "No headers of CUDA 12 or later: this build cannot run on NVIDIA GPUs")
  target_sources(kw_runtime PRIVATE cuda/without_cuda.cc)
endif()
if(cupti_include)
  target_include_directories(kw_cuda_headers SYSTEM INTERFACE "${cupti_include}")
  target_sources(kw_runtime PRIVATE cuda/cupti_activities.cc)
else()
  target_sources(kw_runtime PRIVATE cuda/without_cupti.cc)
endif()
if(cupti_include AND EXISTS "${cupti_include}/cupti_range_profiler.h")
  file(GLOB cupti_counters CONFIGURE_DEPENDS cuda/counters/*.cc)
  target_sources(kw_runtime PRIVATE ${cupti_counters})
else()
  target_sources(kw_runtime PRIVATE cuda/without_cupti_counters.cc)
endif()
target_link_libraries(kw_runtime PRIVATE kw_cuda_headers)

add_subdirectory(hip/counters)
