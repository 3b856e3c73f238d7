file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_layer(support ${sources})
