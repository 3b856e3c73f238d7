#include "../common/hopper.cuh"

// Copies 4 rows of 64. The last warp fetches them, and the other two store them.
__global__ void copy_rows(const float* x, float* y) {
  __shared__ alignas(16) float row[64];
  __shared__ Barrier full, empty;
  if (threadIdx.x == 0) {
    init(full, 1);
    init(empty, 64);
  }
  __syncthreads();
  for (int step = 0; step < 4; ++step) {
    if (threadIdx.x == 64) {
      wait(empty, (step + 1) % 2);
      arrive_expecting(full, sizeof row);
      bulk_load(row, x + step * 64, sizeof row, full);
    } else if (threadIdx.x < 64) {
      wait(full, step % 2);
      if (BUG) arrive(empty);
      y[step * 64 + threadIdx.x] = row[threadIdx.x];
      if (!BUG) arrive(empty);
    }
  }
}
