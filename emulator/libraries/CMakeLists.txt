# What `sanitize` loads into a program. One library has every call; those with the vendors' names
# only depend on it. They have a folder of their own, so that no loader finds them by chance.
add_custom_target(kw_libraries)
get_target_property(cuda_include kw_cuda_headers INTERFACE_INCLUDE_DIRECTORIES)
if(NOT cuda_include)
  message(STATUS "No headers of CUDA 12 or later: this build has no `sanitize`")
  return()
endif()
list(GET cuda_include 0 cuda_include)

# kw_guest_library(NAME FILE SOURCE...) builds lib/kernwright/FILE.
function(kw_guest_library name file)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kernwright"
    INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
  add_dependencies(kw_libraries ${name})
  if(KW_INSTALL)
    include(GNUInstallDirs)
    install(TARGETS ${name} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/kernwright" COMPONENT runtime)
  endif()
endfunction()

# kw_names_in(VARIABLE PATTERN HEADER...) lists what the pattern's group matches in the headers.
function(kw_names_in variable pattern)
  set(names "")
  foreach(header IN LISTS ARGN)
    file(STRINGS "${header}" lines REGEX "${pattern}")
    string(REGEX MATCHALL "${pattern}" found "${lines}")
    list(TRANSFORM found REPLACE "${pattern}" "\\1")
    list(APPEND names ${found})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${variable} ${names} PARENT_SCOPE)
endfunction()

foreach(api runtime driver)
  if(api STREQUAL runtime)
    kw_names_in(errors " (cuda[ES][a-zA-Z0-9]+) += +[0-9]+" "${cuda_include}/driver_types.h")
    list(FILTER errors INCLUDE REGEX "^cudaError|^cudaSuccess")
  else()
    kw_names_in(errors " (CUDA_(ERROR_[A-Z0-9_]+|SUCCESS)) += +[0-9]+" "${cuda_include}/cuda.h")
  endif()
  list(TRANSFORM errors REPLACE ".+" "KW_ERROR(\\0)\n")
  string(JOIN "" errors ${errors})
  file(CONFIGURE OUTPUT ${api}_errors.inc CONTENT "${errors}")
endforeach()

find_file(hip_header hip/hip_runtime_api.h HINTS ${kw_HIP_hints} PATHS ${KW_HIP_HEADERS}
          PATH_SUFFIXES include NO_CACHE)
set(hip_headers "")
if(hip_header)
  cmake_path(REPLACE_FILENAME hip_header hiprtc.h OUTPUT_VARIABLE hiprtc_header)
  file(GLOB hip_headers "${hip_header}" "${hiprtc_header}")
endif()
kw_names_in(errors " (hipError[a-zA-Z]+ += +[0-9]+)" ${hip_headers})
list(TRANSFORM errors REPLACE "([a-zA-Z]+) += +([0-9]+)" "KW_ERROR(\\1, \\2)\n")
string(JOIN "" errors ${errors})
file(CONFIGURE OUTPUT hip_errors.inc CONTENT "${errors}")

# A program must load whatever it links, so every documented call has a weak stub that names it.
file(GLOB headers "${cuda_include}/cuda.h" "${cuda_include}/cuda_runtime_api.h"
     "${cuda_include}/cuda_*_interop.h" "${cuda_include}/cuda[EGV]*L.h")
kw_names_in(calls "API +(cu[a-zA-Z0-9]+(_v[0-9])?) *\\(" ${headers})
kw_names_in(renamed "define +cu[a-zA-Z0-9]+ +[_A-Z(]*(cu[a-zA-Z0-9]+_v[0-9])" ${headers})
kw_names_in(hip_calls "t +(hip[a-zA-Z0-9]+) *\\(" ${hip_headers})
list(APPEND calls ${renamed} ${hip_calls} hiprtcGetBitcode hiprtcGetBitcodeSize hiprtcLinkCreate
     hiprtcLinkAddData hiprtcLinkAddFile hiprtcLinkComplete hiprtcLinkDestroy)
list(REMOVE_DUPLICATES calls)
# loader/cudart.c has these.
list(REMOVE_ITEM calls cudaGraphAddDependencies cudaGraphGetEdges cudaMemPrefetchAsync)
list(TRANSFORM calls REPLACE "([a-zA-Z0-9]+).*" "LACKS(\\0, \\1)\n")
string(JOIN "" calls ${calls})
file(CONFIGURE OUTPUT lacks.c @ONLY CONTENT [[
void kw_lacks(const char* name);
#define STUB(symbol, name) __attribute__((weak)) void symbol(void) { kw_lacks(#name); }
#define LACKS(symbol, name) STUB(symbol, name) STUB(symbol##_ptsz, name) STUB(symbol##_ptds, name)
@calls@]])
set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/lacks.c" PROPERTY COMPILE_OPTIONS -O0)

file(GLOB calls CONFIGURE_DEPENDS calls/*.cc)
file(GLOB machine CONFIGURE_DEPENDS machine/*.cc)
kw_guest_library(kw_gpu libkernwright_gpu.so ${calls} ${machine} "${CMAKE_CURRENT_BINARY_DIR}/lacks.c")
target_include_directories(kw_gpu PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(kw_gpu PRIVATE kernwright kw_options kw_cuda_headers ${CMAKE_DL_LIBS})
# It handles a signal, and so must never be unloaded.
target_link_options(kw_gpu PRIVATE LINKER:-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exported_symbols.map")

# kw_vendor_name(NAME FILE SOURCE VERSION...) adds one of those. A program asks it for the versions.
function(kw_vendor_name name file source)
  kw_guest_library(${name} ${file} ${source} loader/files.c loader/heap.c)
  target_compile_options(${name} PRIVATE -fno-builtin)
  target_link_libraries(${name} PRIVATE kw_gpu ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
  if(ARGN)
    list(TRANSFORM ARGN APPEND " {}")
    file(CONFIGURE OUTPUT ${name}.map CONTENT "${ARGN};")
    target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${name}.map")
  endif()
endfunction()

file(CONFIGURE OUTPUT empty.c CONTENT "")
kw_vendor_name(kw_cuda libcuda.so.1 "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
foreach(release 12 13)
  kw_vendor_name(kw_cudart${release} libcudart.so.${release} loader/cudart.c libcudart.so.${release})
  target_compile_definitions(kw_cudart${release} PRIVATE KW_RELEASE=${release})
endforeach()

# HIP 5 has hipRTC in its runtime. Each call has the version of the release that brought it.
set(versions "")
foreach(major RANGE 4 7)
  foreach(minor RANGE 0 7)
    list(APPEND versions hip_${major}.${minor})
  endforeach()
endforeach()
foreach(release 5 6 7)
  foreach(library amdhip64 hiprtc)
    kw_vendor_name(kw_${library}_${release} lib${library}.so.${release}
                   "${CMAKE_CURRENT_BINARY_DIR}/empty.c" ${versions})
  endforeach()
endforeach()

kw_guest_library(kw_auditor libkernwright_auditor.so loader/auditor.cc)
target_include_directories(kw_auditor PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_features(kw_auditor PRIVATE cxx_std_20)
target_compile_options(kw_auditor PRIVATE -fno-sanitize=all)
target_link_options(kw_auditor PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    LINKER:--exclude-libs,ALL LINKER:--as-needed)
