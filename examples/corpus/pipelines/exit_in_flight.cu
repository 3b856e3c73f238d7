#include "../common/hopper.cuh"

// Copies 128 floats through shared memory, with one thread.
__global__ void copy_row(const float* x, float* y) {
  __shared__ alignas(16) float row[128];
  __shared__ Barrier full;
  init(full, 1);
  arrive_expecting(full, sizeof row);
  bulk_load(row, x, sizeof row, full);
  wait(full, 0);
  bulk_store(y, row, sizeof row);
  if (!BUG) wait_for_stores();
}
