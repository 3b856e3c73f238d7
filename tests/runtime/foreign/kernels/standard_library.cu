// Device code that takes more from the standard library than our stand-in has.
#include <array>
#include <functional>
#include <iostream>
#include <tuple>

__global__ void pair_sums(const int* x, long* y) {
  const std::array<long, 2> pair = {x[2 * threadIdx.x], x[2 * threadIdx.x + 1]};
  const auto [first, second] = std::make_tuple(pair[0], pair[1]);
  y[threadIdx.x] = std::plus<>()(first, second);
}

int main() {
  pair_sums<<<1, 32>>>(nullptr, nullptr);
  std::cout << cudaGetErrorString(cudaDeviceSynchronize());
}
