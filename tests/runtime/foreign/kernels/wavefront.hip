#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <limits>
#include <vector>

#define HIP_CHECK(call) \
  if ((call) != hipSuccess) std::cerr << "failed" << std::endl

template <typename T>
__global__ __launch_bounds__(256) void row_sums(const T* x, float* y, uint32_t cols) {
  HIP_DYNAMIC_SHARED(float, waves)
  float2 sums = make_float2(0, 0);
  for (uint32_t i = 2 * hipThreadIdx_x; i < cols; i += 2 * hipBlockDim_x) {
    sums += __half22float2(*reinterpret_cast<const __half2*>(x + hipBlockIdx_x * cols + i));
  }
  float sum = sums.x + sums.y;
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (__lane_id() == 0) waves[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (uint32_t wave = 1; wave < blockDim.x / warpSize; ++wave) sum += waves[wave];
  y[blockIdx.x] = std::isnan(sum) ? std::numeric_limits<float>::quiet_NaN() : sum;
}

int main() {
  std::vector<float> result(4);
  __half* x = nullptr;
  HIP_CHECK(hipMalloc(&x, 4 * 300 * sizeof(__half)));
  hipLaunchKernelGGL(HIP_KERNEL_NAME(row_sums<__half>), dim3(4), dim3(128), 16, 0, x, nullptr, 300);
  std::cout << result[0] << '\n';
}
