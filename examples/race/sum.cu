extern "C" __global__ void sum64(const float* x, float* y) {
  __shared__ float terms[64];
  terms[threadIdx.x] = x[threadIdx.x];
  // The mistake: a __syncthreads() belongs here.
  if (threadIdx.x == 0) {
    float total = 0;
    for (int i = 0; i < 64; ++i) total += terms[i];
    *y = total;
  }
}
