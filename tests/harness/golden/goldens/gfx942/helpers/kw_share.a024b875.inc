// A count over a larger one. Two ulps are enough, and take a tenth of the code.
__device__ __forceinline__ float kw_share(float part, float whole) {
  return __fdividef(part, fmaxf(whole, 1.0f));
}
__device__ __forceinline__ double kw_share(double part, double whole) {
  return part / fmax(whole, 1.0);
}
