file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_layer(support ${sources})
target_link_libraries(kw_support PRIVATE kw_llvm)
