file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_layer(reference ${sources})
target_link_libraries(kw_reference PRIVATE OpenMP::OpenMP_CXX)
# The loops over a tile vectorise only at -O3, and only if they may ignore errno and traps.
target_compile_options(kw_reference PRIVATE -O3 -fno-math-errno -fno-trapping-math)
