// The best of the allowed scores. The bug lowers the others by a finite penalty.
__global__ void best_allowed(const float* x, const bool* allowed, float* y, int n) {
  const float none = __int_as_float(0xff800000);
  float best = none;
  bool any = false;
  for (int i = threadIdx.x * n; i < (threadIdx.x + 1) * n; ++i) {
    best = fmaxf(best, allowed[i] ? x[i] : BUG ? x[i] - 1e9F : none);
    any |= allowed[i];
  }
  y[threadIdx.x] = any ? best : none;
}
