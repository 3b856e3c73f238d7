#include "../common/hopper.cuh"

// Takes the maximum of 4 rows of 128, which pass through one buffer.
__global__ void column_max(const int* x, int* y) {
  __shared__ alignas(16) int row[128];
  __shared__ Barrier full;
  if (threadIdx.x == 0) init(full, 1);
  int most = -2147483647 - 1;
  for (int step = 0; step < 4; ++step) {
    __syncthreads();
    if (threadIdx.x == 0) {
      arrive_expecting(full, sizeof row);
      bulk_load(row, x + step * 128, sizeof row, full);
    }
    wait(full, BUG ? 0 : step % 2);
    most = max(most, row[threadIdx.x]);
  }
  y[threadIdx.x] = most;
}
