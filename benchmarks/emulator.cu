// Kernels that each lean on one part of the emulator. See emulator.kw.

constexpr int kBlock = 256;

extern "C" __global__ void axpy(const float* x, const float* z, float* y) {
  const unsigned i = blockIdx.x * kBlock + threadIdx.x;
  y[i] = 2 * x[i] + z[i];
}

extern "C" __global__ void block_scan(const int* x, int* y) {
  __shared__ int sums[2][kBlock];
  const int t = threadIdx.x;
  int side = 0;
  sums[side][t] = x[blockIdx.x * kBlock + t];
  __syncthreads();
  for (int back = 1; back < kBlock; back *= 2, side ^= 1) {
    sums[side ^ 1][t] = sums[side][t] + (t >= back ? sums[side][t - back] : 0);
    __syncthreads();
  }
  if (t == kBlock - 1) y[blockIdx.x] = sums[side][t];
}

extern "C" __global__ void warp_rows(const int* x, int* y) {
  const unsigned row = (blockIdx.x * kBlock + threadIdx.x) / 32;
  int most = max(x[row * 64 + threadIdx.x % 32], x[row * 64 + 32 + threadIdx.x % 32]);
  for (int ahead = 16; ahead > 0; ahead /= 2) most = max(most, __shfl_down_sync(~0u, most, ahead));
  if (threadIdx.x % 32 == 0) y[row] = most;
}

extern "C" __global__ void tiled_product(const float* a, const float* b, float* y, int n) {
  __shared__ float rows[16][16], columns[16][16];
  const int i = threadIdx.y, j = threadIdx.x;
  float total = 0;
  for (int start = 0; start < n; start += 16) {
    rows[i][j] = a[(blockIdx.y * 16 + i) * n + start + j];
    columns[i][j] = b[(start + i) * n + blockIdx.x * 16 + j];
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += rows[i][k] * columns[k][j];
    __syncthreads();
  }
  y[(blockIdx.y * 16 + i) * n + blockIdx.x * 16 + j] = total;
}

extern "C" __global__ void atomic_total(const int* x, int* y) {
  atomicAdd(y, x[blockIdx.x * kBlock + threadIdx.x]);
}

extern "C" __global__ void mostly_idle(const float* x, float* y, int n) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  if (i < n) y[i] = -x[i];
}
