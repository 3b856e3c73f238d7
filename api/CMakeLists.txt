find_package(nlohmann_json 3.11 REQUIRED)
find_path(KW_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS cpp/*.cc)
kw_layer(api ${sources})
target_include_directories(kw_api SYSTEM PRIVATE "${KW_DLPACK_INCLUDE}")
target_link_libraries(kw_api PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(gtest)
