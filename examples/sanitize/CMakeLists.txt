# A compiler's test suite, which knows nothing of Kernwright, on a machine with no GPU:
#   cmake -S THIS_FOLDER -B build -DCMAKE_PREFIX_PATH=WHERE_KERNWRIGHT_IS_INSTALLED
#   cmake --build build && ctest --test-dir build
# On one with a GPU, add -DKERNWRIGHT_SANITIZE=OFF.
cmake_minimum_required(VERSION 3.25)
project(Compiler LANGUAGES CXX)

find_package(CUDAToolkit REQUIRED)
find_package(GTest REQUIRED)
find_package(kernwright REQUIRED)

add_executable(compiler_test compiler_test.cc)
target_link_libraries(compiler_test PRIVATE CUDA::cuda_driver CUDA::cudart CUDA::nvrtc
                                            GTest::gtest_main)
kernwright_sanitize(compiler_test)

enable_testing()
include(GoogleTest)
gtest_discover_tests(compiler_test DISCOVERY_MODE PRE_TEST)
