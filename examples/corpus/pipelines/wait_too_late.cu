#include "../common/hopper.cuh"

// Scales 128 floats by the first, which it asks for early.
__global__ void scale(const float* x, float* y) {
  __shared__ alignas(16) float row[128];
  __shared__ Barrier full;
  if (threadIdx.x == 0) {
    init(full, 1);
    arrive_expecting(full, sizeof row);
    bulk_load(row, x, sizeof row, full);
  }
  __syncthreads();
  if (!BUG) wait(full, 0);
  const float factor = row[0];
  wait(full, 0);
  y[threadIdx.x] = row[threadIdx.x] * factor;
}
