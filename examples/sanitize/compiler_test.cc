// The tests of a small compiler: it writes a reduction's source, NVRTC compiles that to PTX, and
// the driver loads and launches it.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr int kThreads = 128;

/// A block reduces a row with `combine`, an expression of `a` and `b`.
std::string generate(const std::string& combine) {
  return "__device__ int combine(int a, int b) { return " + combine + R"(; }
extern "C" __global__ void reduce(const int* x, int* y, int columns) {
  __shared__ int partial[128];
  int value = 0;
  for (int i = threadIdx.x; i < columns; i += 128) value = combine(value, x[blockIdx.x * columns + i]);
  partial[threadIdx.x] = value;
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) y[blockIdx.x] = partial[0];
})";
}

std::string compile(const std::string& source) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "reduce.cu", 0, nullptr, nullptr);
  const char* const options[] = {"-arch=compute_80"};
  EXPECT_EQ(nvrtcCompileProgram(program, 1, options), NVRTC_SUCCESS);
  std::size_t bytes = 0;
  nvrtcGetPTXSize(program, &bytes);
  std::string ptx(bytes, '\0');
  nvrtcGetPTX(program, ptx.data());
  nvrtcDestroyProgram(&program);
  return ptx;
}

std::vector<int> reduce_rows(const std::string& combine, const std::vector<int>& values, int rows) {
  int columns = static_cast<int>(values.size()) / rows;
  void* x = nullptr;
  void* y = nullptr;
  EXPECT_EQ(cudaMalloc(&x, values.size() * sizeof(int)), cudaSuccess);
  EXPECT_EQ(cudaMalloc(&y, rows * sizeof(int)), cudaSuccess);
  cudaMemcpy(x, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);

  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, compile(generate(combine)).c_str()), CUDA_SUCCESS);
  EXPECT_EQ(cuModuleGetFunction(&kernel, module, "reduce"), CUDA_SUCCESS);
  void* arguments[] = {static_cast<void*>(&x), static_cast<void*>(&y), &columns};
  EXPECT_EQ(cuLaunchKernel(kernel, rows, 1, 1, kThreads, 1, 1, 0, nullptr, arguments, nullptr),
            CUDA_SUCCESS);

  std::vector<int> results(rows);
  EXPECT_EQ(cudaMemcpy(results.data(), y, rows * sizeof(int), cudaMemcpyDeviceToHost), cudaSuccess);
  cuModuleUnload(module);
  cudaFree(x);
  cudaFree(y);
  return results;
}

std::vector<int> counting(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

TEST(Reduce, Sums) {
  EXPECT_EQ(reduce_rows("a + b", counting(2000), 2), (std::vector{500500, 1500500}));
}

TEST(Reduce, Maxima) {
  EXPECT_EQ(reduce_rows("max(a, b)", counting(99), 3), (std::vector{33, 66, 99}));
}

}  // namespace
