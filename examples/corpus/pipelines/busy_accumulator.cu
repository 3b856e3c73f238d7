#include "../common/hopper.cuh"

// c = a b^T, with a depth of 16.
__global__ void gemm(const unsigned short* a, const unsigned short* b, float* c) {
  __shared__ Tile<64> a_tile;
  __shared__ Tile<8> b_tile;
  a_tile.fill(a, 16);
  b_tile.fill(b, 16);
  proxy_fence();
  __syncthreads();
  float sums[4] = {};
  multiply(sums, a_tile, b_tile);
  wait_for_products<BUG ? 1 : 0>(sums);
  store_sums(c, sums);
}
