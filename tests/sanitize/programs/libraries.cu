// CUB's and Thrust's device-wide algorithms, each against the standard library's.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cstdio>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

struct IsLess {
  __device__ bool operator()(int a, int b) const { return a < b; }
};

/// CUB is called twice: for the size of its scratch, and then to work.
template <class Algorithm>
std::vector<int> run(const std::vector<int>& values, std::size_t results, Algorithm algorithm) {
  const thrust::device_vector<int> in(values.begin(), values.end());
  int* out = nullptr;
  void* scratch = nullptr;
  std::size_t bytes = 0;
  cudaMalloc(&out, results * sizeof(int));
  algorithm(scratch, bytes, in.data().get(), out, int(values.size()));
  cudaMalloc(&scratch, bytes);
  algorithm(scratch, bytes, in.data().get(), out, int(values.size()));
  std::vector<int> got(results);
  cudaMemcpy(got.data(), out, results * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(scratch);
  cudaFree(out);
  return got;
}

int main() {
  std::mt19937 random;
  for (const std::size_t count : {1000, 100003}) {
    std::vector<int> values(count);
    for (int& value : values) value = int(random() % 20001) - 10000;
    std::vector<int> sums(count);
    std::partial_sum(values.begin(), values.end(), sums.begin());
    std::vector<int> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    std::vector<int> odd;
    std::copy_if(values.begin(), values.end(), std::back_inserter(odd), IsOdd());

    const auto say = [&](const char* what, bool right) {
      std::printf("%s of %zu is %s\n", what, count, right ? "right" : "wrong");
    };
    say("reduce",
        run(values, 1, [](auto&&... all) { cub::DeviceReduce::Sum(all...); })[0] == sums.back());
    say("scan",
        run(values, count, [](auto&&... all) { cub::DeviceScan::InclusiveSum(all...); }) == sums);
    say("sort", run(values, count, [](auto&&... all) { cub::DeviceRadixSort::SortKeys(all...); }) ==
                    sorted);
    say("merge sort", run(values, count, [](auto&&... all) {
                        cub::DeviceMergeSort::SortKeysCopy(all..., IsLess());
                      }) == sorted);
    const thrust::device_vector<int> in(values.begin(), values.end());
    thrust::device_vector<int> out(count);
    out.erase(thrust::copy_if(in.begin(), in.end(), out.begin(), IsOdd()), out.end());
    std::vector<int> got(out.size());
    thrust::copy(out.begin(), out.end(), got.begin());
    say("copy_if", got == odd);
  }
}
