// What `--math=fast` calls. Targets without such instructions get the strict functions.

//@ kw_fast_divide
__device__ __forceinline__ float kw_fast_divide(float a, float b) { return a / b; }

//@ kw_fast_divide cuda
__device__ __forceinline__ float kw_fast_divide(float a, float b) {
  float result;
  asm("div.full.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}

//@ kw_fast_sqrt
__device__ __forceinline__ float kw_fast_sqrt(float a) { return sqrtf(a); }

//@ kw_fast_sqrt cuda
__device__ __forceinline__ float kw_fast_sqrt(float a) {
  float result;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(a));
  return result;
}

//@ kw_fast_exp
__device__ __forceinline__ float kw_fast_exp(float a) { return expf(a); }

//@ kw_fast_exp cuda
__device__ __forceinline__ float kw_fast_exp(float a) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(a * 1.44269502f));
  return result;
}

//@ kw_fast_log2
__device__ __forceinline__ float kw_fast_log2(float a) { return log2f(a); }

//@ kw_fast_log2 cuda
__device__ __forceinline__ float kw_fast_log2(float a) {
  float result;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(a));
  return result;
}

//@ kw_fast_log
__device__ __forceinline__ float kw_fast_log(float a) { return logf(a); }

//@ kw_fast_log cuda
__device__ __forceinline__ float kw_fast_log(float a) { return kw_fast_log2(a) * 0.693147182f; }

//@ kw_fast_tanh
__device__ __forceinline__ float kw_fast_tanh(float a) { return tanhf(a); }

//@ kw_fast_tanh cuda
__device__ __forceinline__ float kw_fast_tanh(float a) {
  float result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(a));
  return result;
}
