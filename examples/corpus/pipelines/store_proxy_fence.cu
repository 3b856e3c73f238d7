#include "../common/hopper.cuh"

__global__ void negate(const float* x, float* y) {
  __shared__ alignas(16) float row[128];
  row[threadIdx.x] = -x[threadIdx.x];
  if (!BUG) proxy_fence();
  __syncthreads();
  if (threadIdx.x == 0) {
    bulk_store(y, row, sizeof row);
    wait_for_stores();
  }
}
