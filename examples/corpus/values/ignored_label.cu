// Sums the losses of the tokens that count. The bug takes padding for a token like any other.
__global__ void total_loss(const float* loss, const long long* label, float* y, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 32) {
    if (BUG || label[i] != -100) sum += loss[i];
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (threadIdx.x == 0) *y = sum;
}
