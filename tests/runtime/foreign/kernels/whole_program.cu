// A program as it comes from a tutorial: kernels, host helpers and main.
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "common.cuh"

using namespace std;
using namespace std::chrono;
using std::vector;
using Clock = std::chrono::steady_clock;

static std::mt19937 generator(42);
const dim3 kGrid(8, 1);
enum Pass { kMaximum, kTotal };

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t size) : size_{size} { CHECK(cudaMalloc(&data_, size * sizeof(T))); }
  ~DeviceArray();
  T* get() const { return data_; }

 private:
  T* data_ = nullptr;
  size_t size_;
};

template <class T>
DeviceArray<T>::~DeviceArray() {
  cudaFree(data_);
}

std::ostream& operator<<(std::ostream& stream, const vector<float>& values) {
  return stream << values.size();
}

namespace nn {
namespace {

struct alignas(float2) Running {
  float maximum = -std::numeric_limits<float>::infinity();
  float total = 0;
};

template <typename T, int BLOCK, typename = std::enable_if_t<std::is_floating_point_v<T>>>
__global__ void __launch_bounds__(BLOCK)
    softmax(const T* __restrict__ x, T* __restrict__ y, int64_t cols) {
  assert(blockDim.x == BLOCK);
  __shared__ float partial[2][ceil_div(BLOCK, kWarp)];
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  Running row;
  for (int64_t i = threadIdx.x; i < cols; i += BLOCK) row.maximum = std::max(row.maximum, x[i]);
  row.maximum = warp_reduce(row.maximum, [](float a, float b) { return fmaxf(a, b); });
  if (threadIdx.x % kWarp == 0) partial[kMaximum][threadIdx.x / kWarp] = row.maximum;
  __syncthreads();
  for (float value : partial[kMaximum]) row.maximum = max(row.maximum, value);

  for (int64_t i = threadIdx.x; i < cols; i += BLOCK) row.total += std::exp(x[i] - row.maximum);
  row.total = warp_reduce(row.total, [](float a, float b) { return a + b; });
  if (threadIdx.x % kWarp == 0) partial[kTotal][threadIdx.x / kWarp] = row.total;
  __syncthreads();
  float sum = 0;
  for (float value : partial[kTotal]) sum += value;
  if (sum > FLT_MAX) printf("row %d overflows\n", blockIdx.x);
  for (int64_t i = threadIdx.x; i < cols; i += BLOCK) y[i] = expf(x[i] - row.maximum) / sum;
}

}  // namespace
}  // namespace nn

static __global__ void axpy(float a, const float4* x, const float4* y, float4* z, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 u = __ldg(x + i), v = y[i];
  z[i] = make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
}

float sum(const vector<float>& values) {
  float total = 0;
  for (float value : values) total += value;
  return total;
}

int main(int argc, char** argv) try {
  DeviceArray<float> x(8 * 100), y(8 * 100);
  nn::softmax<float, 64><<<kGrid, 64>>>(x.get(), y.get(), 100);
  axpy<<<1, 32, 0, cudaStreamPerThread>>>(2, nullptr, nullptr, nullptr, 0);
  CHECK(cudaDeviceSynchronize());
  cout << R"(done })" << sum({1'000.f}) << '}' << endl;
} catch (const std::exception& error) {
  return 1;
}
