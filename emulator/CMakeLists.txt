add_subdirectory(libraries)

# Static, so that the library runs where Boost is not installed.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/emulator/libraries/")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" headers/*)
kw_layer(emulator ${sources})
kw_embed(kw_emulator emulator_headers ${headers} abi.h math_functions.h)
target_link_libraries(kw_emulator PRIVATE kw_llvm Boost::context)
target_compile_options(kw_emulator PRIVATE ${kw_fiber_flags} ${kw_jit_caller_flags})
# Otherwise each call to an inline function that was not inlined goes through the PLT.
set_target_properties(kw_emulator PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# Cached objects are valid only for the code that made them.
file(GLOB translator CONFIGURE_DEPENDS translate/* ptx/* *hooks.h kernel_record.h tensor/*.h ../ir/tensor_map.h
     ../runtime/ptx/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${translator})
set(revision "")
foreach(path IN LISTS translator)
  file(SHA256 "${path}" digest)
  string(SHA256 revision "${revision}${digest}")
endforeach()
set_source_files_properties(translate/compile.cc PROPERTIES COMPILE_DEFINITIONS
                            "KW_EMULATOR_REVISION=\"${revision}\"")
