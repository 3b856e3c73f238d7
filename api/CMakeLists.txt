file(GLOB sources CONFIGURE_DEPENDS cpp/*.cc bench/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
kw_layer(api ${sources})
target_link_libraries(kw_api PRIVATE kw_llvm)
target_include_directories(kw_api SYSTEM PRIVATE "${KW_DLPACK_INCLUDE}")

# The main function of a user's benchmark program.
add_library(kernwright_bench_main STATIC bench/main.cc)
add_library(kernwright::bench_main ALIAS kernwright_bench_main)
target_link_libraries(kernwright_bench_main PUBLIC kernwright)

add_subdirectory(gtest)
