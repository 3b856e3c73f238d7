add_subdirectory(libraries)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/emulator/libraries/")
kw_layer(emulator ${sources})
file(GLOB library CONFIGURE_DEPENDS amdgpu/library/*)
add_custom_command(
  OUTPUT amdgpu_library.bc
  COMMAND "${KW_BUILD_CLANG}" -xhip --offload-arch=gfx942 --cuda-device-only -nogpuinc -nogpulib
          --rocm-path=/nonexistent -fgpu-rdc -fuse-cuid=none -std=c++20 -O1 -fno-builtin -fwrapv
          -ffp-contract=off -Wall -emit-llvm -c "-I${PROJECT_SOURCE_DIR}" -o amdgpu_library.bc
          "${CMAKE_CURRENT_SOURCE_DIR}/amdgpu/library/library.hip"
  DEPENDS ${library} abi.h math_functions.h
  VERBATIM)
kw_embed(kw_emulator amdgpu_library "${CMAKE_CURRENT_BINARY_DIR}/amdgpu_library.bc")
target_link_libraries(kw_emulator PRIVATE kw_llvm "${KW_BOOST_CONTEXT}")
target_include_directories(kw_emulator SYSTEM PRIVATE "${KW_BOOST_INCLUDE}")
target_compile_options(kw_emulator PRIVATE ${kw_fiber_flags} ${kw_jit_caller_flags})
# Otherwise each call to an inline function that was not inlined goes through the PLT.
set_target_properties(kw_emulator PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# Cached objects are valid only for the code that made them.
file(GLOB translator CONFIGURE_DEPENDS translate/* ptx/* amdgpu/*.cc amdgpu/library/* abi.h
     *hooks.h kernel_record.h tensor/*.h ../ir/tensor_map.h
     math_functions.h ../runtime/foreign/entries.* ../runtime/ptx/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${translator})
set(revision "")
foreach(path IN LISTS translator)
  file(SHA256 "${path}" digest)
  string(SHA256 revision "${revision}${digest}")
endforeach()
set_source_files_properties(translate/compile.cc PROPERTIES COMPILE_DEFINITIONS
                            "KW_EMULATOR_REVISION=\"${revision}\"")
