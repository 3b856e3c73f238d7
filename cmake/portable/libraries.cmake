# Puts static libraries in place of the shared ones that Dependencies.cmake has found.

get_target_property(kw_links LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM kw_links REPLACE "^zstd::.*" "${kw_toolchain}/new/lib/libzstd.a")
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES ${kw_links})

add_library(kw_static_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cc")
set_target_properties(kw_static_fmt PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(kw_static_fmt SYSTEM PUBLIC "${kw_toolchain}/new/include")
target_compile_features(kw_static_fmt PRIVATE cxx_std_20)
set(kw_fmt kw_static_fmt)

# The first is for the libgomp that libkernwright needs. The second is other linkers' default, by
# which LD_LIBRARY_PATH comes before a binary's own folders.
add_link_options("LINKER:-rpath-link,${kw_toolchain}/new/lib" LINKER:--enable-new-dtags)
