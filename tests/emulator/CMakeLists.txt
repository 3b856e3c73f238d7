file(GLOB sources CONFIGURE_DEPENDS *.cc)
kw_test(emulator ${sources})
set_property(TARGET emulator_test APPEND PROPERTY COMPILE_DEFINITIONS
             KW_RECORDS="${CMAKE_CURRENT_SOURCE_DIR}")
