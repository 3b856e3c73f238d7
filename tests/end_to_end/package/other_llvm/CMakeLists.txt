# A program that has an LLVM of its own, linked each way that compilers link it.
cmake_minimum_required(VERSION 3.25)
project(other_llvm LANGUAGES C CXX)

find_package(kernwright REQUIRED)
find_package(LLVM 14 REQUIRED CONFIG HINTS /usr/lib/llvm-14)

add_library(program OBJECT main.cc)
target_include_directories(program SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(program PUBLIC kernwright::kernwright)

add_executable(with_shared_llvm)
target_link_libraries(with_shared_llvm PRIVATE program LLVM)

llvm_map_components_to_libnames(static_llvm mcjit native irreader)
add_executable(with_static_llvm)
target_link_libraries(with_static_llvm PRIVATE program ${static_llvm})
# As a program with plug-ins does, which offers its LLVM's symbols to every library.
set_property(TARGET with_static_llvm PROPERTY ENABLE_EXPORTS ON)
