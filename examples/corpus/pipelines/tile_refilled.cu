#include "../common/hopper.cuh"

// c = a b^T, with a depth of 64, through two stages.
__global__ void gemm(const unsigned short* a, const unsigned short* b, float* c) {
  __shared__ Tile<64> a_tiles[2];
  __shared__ Tile<8> b_tiles[2];
  float sums[4] = {};
  for (int step = 0; step < 4; ++step) {
    wait_for_products<BUG ? 2 : 1>(sums);
    a_tiles[step % 2].fill(a + 16 * step, 64);
    b_tiles[step % 2].fill(b + 16 * step, 64);
    proxy_fence();
    __syncthreads();
    multiply(sums, a_tiles[step % 2], b_tiles[step % 2]);
  }
  wait_for_products<0>(sums);
  store_sums(c, sums);
}
