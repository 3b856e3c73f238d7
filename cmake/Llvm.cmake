# kw_llvm links LLVM statically. libkernwright hides its symbols, because hipRTC and many of our
# users bring an LLVM of their own into the process.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
llvm_map_components_to_libnames(kw_llvm_libraries orcjit native passes irreader linker object
                                filecheck symbolize)
add_library(kw_llvm INTERFACE)
target_include_directories(kw_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(kw_llvm INTERFACE ${kw_llvm_libraries})
