# Chooses compilers whose output runs on any x86-64 Linux with glibc 2.28. Include it before
# `project`. It sets kw_toolchain, unless they cannot be had. Python_EXECUTABLE must have the build
# requirements of pyproject.toml, as it does under pip.
function(kw_download variable)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup/portable_toolchain.py" ${ARGN}
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} "${folder}" PARENT_SCOPE)
endfunction()
kw_download(kw_toolchain)

# NVIDIA's headers are build requirements too.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import nvidia.cu13 as cuda; print(cuda.__path__[0])"
  OUTPUT_VARIABLE kw_cuda_wheels OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(kw_cuda_wheels)
  list(PREPEND CMAKE_INCLUDE_PATH "${kw_cuda_wheels}/include")
endif()

if(NOT kw_toolchain)
  message(WARNING "Using this system's compiler and libraries: the result may run only here")
  return()
endif()

if(Python_INCLUDE_DIR AND NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
  kw_download(kw_python --python-headers)
  file(GLOB kw_python "${kw_python}/python/include/python3*")
  set(Python_INCLUDE_DIR "${kw_python}" CACHE PATH "" FORCE)
endif()

set(CMAKE_C_COMPILER "${kw_toolchain}/new/bin/x86_64-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${kw_toolchain}/new/bin/x86_64-conda-linux-gnu-g++")
list(PREPEND CMAKE_PREFIX_PATH "${kw_toolchain}/new" "${kw_toolchain}/old")
set(ZLIB_USE_STATIC_LIBS ON)
# An active conda environment would bring its own headers and libraries through these.
foreach(variable CFLAGS CXXFLAGS LDFLAGS CPATH LIBRARY_PATH)
  unset(ENV{${variable}})
endforeach()

# Exceptions cross between our binaries and our users', so a process must have one C++ runtime: the
# system's. As in manylinux, we link to an old libstdc++.so, and copy in the few functions that it
# lacks from a new archive.
file(GLOB kw_newer_functions "${kw_toolchain}/old/lib/gcc/*/*/libstdc++.a")
file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/runtime-libraries/libstdc++.so"
     CONTENT "INPUT(\"${kw_toolchain}/old/lib/libstdc++.so.6\" \"${kw_newer_functions}\")\n")
# Likewise the unwinder is the system's, but an old libgcc_s.so lacks the conversions of _Float16.
file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/runtime-libraries/libgcc_s.so"
     CONTENT "GROUP(-lgcc libgcc_s.so.1)\n")
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "\"-L${CMAKE_CURRENT_BINARY_DIR}/runtime-libraries\" -Wl,--exclude-libs,libstdc++.a,--as-needed")
endforeach()
