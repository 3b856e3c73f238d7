// One thread for each row. The bug skips the shift where no single exponential can overflow, but
// their sum still can.
__global__ void softmax_rows(const float* x, float* y, int n) {
  x += threadIdx.x * n;
  y += threadIdx.x * n;
  float top = x[0];
  for (int i = 1; i < n; ++i) top = fmaxf(top, x[i]);
  if (BUG && top > 0 && top < 88) top = 0;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += expf(x[i] - top);
  for (int i = 0; i < n; ++i) y[i] = expf(x[i] - top) / sum;
}
