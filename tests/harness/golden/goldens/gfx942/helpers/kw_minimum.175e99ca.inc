// Where neither is smaller, the negated sum propagates a NaN and prefers -0 to +0.
__device__ __forceinline__ float kw_minimum(float a, float b) {
  return a < b ? a : a > b || (a == b && a != 0) ? b : -(-a + -b);
}
__device__ __forceinline__ double kw_minimum(double a, double b) {
  return a < b ? a : a > b || (a == b && a != 0) ? b : -(-a + -b);
}
