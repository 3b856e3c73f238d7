find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
# CMake before 3.26 lacks this target, by which nanobind knows that it may use the stable ABI.
if(NOT TARGET Python::SABIModule)
  add_library(Python::SABIModule ALIAS Python::Module)
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(kw_package_folder "${PROJECT_BINARY_DIR}/python/kernwright")
file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(kw_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kernwright
                    ${sources})
set_target_properties(kw_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY "${kw_package_folder}")
target_link_libraries(kw_python PRIVATE kernwright kw_options)
target_include_directories(kw_python SYSTEM PRIVATE "${KW_DLPACK_INCLUDE}" ${LLVM_INCLUDE_DIRS})
target_compile_definitions(kw_python PRIVATE KW_VERSION="${PROJECT_VERSION}")
# As for the library: see the top folder.
target_link_options(kw_python PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fuse-ld=bfd>)
add_dependencies(kw_python kernwright_tool)

# Links make build/python importable, and an edit to a .py file needs no build.
file(GLOB members CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/kernwright" kernwright/*)
list(REMOVE_ITEM members __pycache__)
file(MAKE_DIRECTORY "${kw_package_folder}")
foreach(member IN LISTS members)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/kernwright/${member}"
       "${kw_package_folder}/${member}" SYMBOLIC)
endforeach()
