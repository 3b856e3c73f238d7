// See grid_barrier.kw.
#include <cooperative_groups.h>

extern "C" __global__ void grid_barrier(const float* x, float* mirror, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned opposite = gridDim.x * blockDim.x - 1 - i;
  mirror[opposite] = x[opposite];
  cooperative_groups::this_grid().sync();
  y[i] = -mirror[i];
}
