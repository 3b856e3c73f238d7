#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <math.h>
#include <math_constants.h>
#include <stdint.h>

namespace cg = cooperative_groups;

template <class T, int kSize>
struct alignas(sizeof(T) * kSize) Packed {
  T items[kSize];
};

template <class T>
__global__ void rms_norm(const T* x, const T* weight, T* y, int cols, float eps) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const size_t row = block.group_index().x * warp.meta_group_size() + warp.meta_group_rank();
  const auto* packs = reinterpret_cast<const Packed<T, 4>*>(x + row * cols);
  float squares = 0;
  for (int i = warp.thread_rank(); i < cols / 4; i += warp.size()) {
    const Packed<T, 4> pack = packs[i];
    for (T item : pack.items) squares += static_cast<float>(item) * static_cast<float>(item);
  }
  const float scale = rsqrtf(cg::reduce(warp, squares, cg::plus<float>{}) / cols + eps);
  for (int i = warp.thread_rank(); i < cols; i += warp.size()) {
    y[row * cols + i] = static_cast<T>((float)x[row * cols + i] * scale * (float)weight[i]);
  }
}

__global__ void pairs(const half2* a, const __nv_bfloat162* b, half2* c, nv_bfloat162* d,
                      __nv_fp8_e4m3* e) {
  const int i = cg::this_grid().thread_rank();
  const half2 product = __hmul2(a[i], __float2half2_rn(3.0f));
  c[i] = __halves2half2(__hneg(__low2half(product)), -product.y);
  const float2 wide = __bfloat1622float2(b[i] + b[i]);
  d[i] = __floats2bfloat162_rn(fabsf(wide.x), fabsf(wide.y));
  e[2 * i] = __nv_fp8_e4m3(a[i].x);
  e[2 * i + 1] = __nv_fp8_e4m3(__high2float(a[i]));
}

__device__ int sum_of_group(cg::thread_group group, int* slots, int value) {
  for (int half = group.size() / 2; half > 0; half /= 2) {
    slots[group.thread_rank()] = value;
    group.sync();
    if (group.thread_rank() < half) value += slots[group.thread_rank() + half];
    group.sync();
  }
  return value;
}

__global__ void count_positive(const int16_t* x, unsigned long long* by_votes,
                               unsigned long long* by_groups, int32_t* largest) {
  __shared__ int slots[64];
  const int16_t value = x[blockIdx.x * blockDim.x + threadIdx.x];
  if (value > 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    if (active.thread_rank() == 0) atomicAdd(by_votes, active.size());
  }
  const cg::thread_group tile = cg::tiled_partition(cg::this_thread_block(), 16);
  const int count = sum_of_group(tile, slots + threadIdx.x / 16 * 16, value > 0);
  if (tile.thread_rank() == 0) atomicAdd(by_groups, count);
  const int most = __reduce_max_sync(~0u, value);
  if (__ffs(__match_any_sync(~0u, most)) - 1 == threadIdx.x % warpSize) atomicMax(largest, most);
}

__global__ void __cluster_dims__(2, 1, 1) cluster_sum(const float* x, float* y) {
  __shared__ float total;
  cg::cluster_group cluster = cg::this_cluster();
  const float sum = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()),
                               x[cluster.thread_rank()], cg::plus<float>());
  if (threadIdx.x == 0) total = sum;
  cluster.sync();
  if (cluster.thread_rank() == 0) *y = total + *cluster.map_shared_rank(&total, 1);
  cluster.sync();
}
