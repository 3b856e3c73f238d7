__device__ __forceinline__ float kw_exp_term(float x) { return expf(fmaxf(x, -110.0f)); }
__device__ __forceinline__ double kw_exp_term(double x) { return exp(fmax(x, -800.0)); }
