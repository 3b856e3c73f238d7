#include "../common/hopper.cuh"

__global__ void add(const float* a, const float* b, float* y) {
  __shared__ alignas(16) float rows[2][128];
  __shared__ Barrier full;
  if (threadIdx.x == 0) {
    init(full, 1);
    arrive_expecting(full, BUG ? sizeof rows[0] : sizeof rows);
    bulk_load(rows[0], a, sizeof rows[0], full);
    bulk_load(rows[1], b, sizeof rows[1], full);
  }
  __syncthreads();
  wait(full, 0);
  y[threadIdx.x] = rows[0][threadIdx.x] + rows[1][threadIdx.x];
}
