file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
kw_layer(ir ${sources})
