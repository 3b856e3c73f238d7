// exp(x) for x <= 0, in a sum that also holds exp(0), where a subnormal term counts for nothing.
__device__ __forceinline__ float kw_exp_term(float x) {
  x = fmaxf(x, -100.0f);
  const float power = x * 1.44269502f;
  float rough;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(power));
  return fmaf(rough, fmaf(power, -0.693147182f, x), rough);
}
__device__ __forceinline__ double kw_exp_term(double x) { return exp(fmax(x, -800.0)); }
