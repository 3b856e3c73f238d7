// What the ops' device expressions call. Each chunk is copied only into source that names it.
// Integer arithmetic goes through an unsigned type, where overflow wraps.

//@ kw_wrap cuda
// The empty `asm` keeps the arithmetic from being narrowed to 16 bits. ptxas 13.0 widens the
// results of `neg.s16` and `abs.s16` without wrapping them, so that -(-32768) would be 32768.
template <class T>
__device__ __forceinline__ T kw_wrap(unsigned long long result) {
  if constexpr (sizeof(T) == 8) {
    asm("" : "+l"(result));
    return (T)result;
  } else {
    unsigned low = (unsigned)result;
    asm("" : "+r"(low));
    return (T)low;
  }
}

//@ kw_wrap hip
template <class T>
__device__ __forceinline__ T kw_wrap(unsigned long long result) {
  return (T)result;
}

//@ kw_add
template <class T>
__device__ __forceinline__ T kw_add(T a, T b) {
  return kw_wrap<T>((unsigned long long)a + (unsigned long long)b);
}

//@ kw_subtract
template <class T>
__device__ __forceinline__ T kw_subtract(T a, T b) {
  return kw_wrap<T>((unsigned long long)a - (unsigned long long)b);
}

//@ kw_multiply
template <class T>
__device__ __forceinline__ T kw_multiply(T a, T b) {
  return kw_wrap<T>((unsigned long long)a * (unsigned long long)b);
}

//@ kw_negative
template <class T>
__device__ __forceinline__ T kw_negative(T a) {
  return kw_wrap<T>(0ull - (unsigned long long)a);
}

//@ kw_below_zero
// Not `a < 0`, which draws a warning for unsigned types.
template <class T>
__device__ __forceinline__ bool kw_below_zero(T a) {
  return (T)-1 < (T)1 && (long long)a < 0;
}

//@ kw_abs
template <class T>
__device__ __forceinline__ T kw_abs(T a) {
  const T negated = kw_negative(a);
  return kw_below_zero(a) ? negated : a;
}

//@ kw_sign
template <class T>
__device__ __forceinline__ T kw_sign(T a) {
  return a > (T)0 ? (T)1 : a < (T)1 && a != (T)0 ? (T)-1 : a;
}

//@ kw_floor_divide
template <class T>
__device__ __forceinline__ T kw_floor_divide(T a, T b) {
  if (b == 0) return 0;
  if (kw_below_zero(b) && b == (T)-1) return kw_negative(a);
  const bool rounded_up = a % b != 0 && kw_below_zero(a) != kw_below_zero(b);
  return (T)(a / b - (T)rounded_up);
}

//@ kw_remainder
template <class T>
__device__ __forceinline__ T kw_remainder(T a, T b) {
  if (b == 0 || (kw_below_zero(b) && b == (T)-1)) return 0;
  const T rest = (T)(a % b);
  return rest != 0 && kw_below_zero(a) != kw_below_zero(b) ? (T)(rest + b) : rest;
}

//@ kw_integer_power
// A negative exponent gives the true power, truncated: 0 unless the base is 1 or -1.
template <class T>
__device__ __forceinline__ T kw_integer_power(T base, T exponent) {
  if (kw_below_zero(exponent) && base != 1 && base != (T)-1) return 0;
  T power = 1;
  for (unsigned long long bits = (unsigned long long)exponent; bits != 0; bits >>= 1) {
    if (bits & 1) power = kw_multiply(power, base);
    base = kw_multiply(base, base);
  }
  return power;
}

//@ kw_shift_left
template <class T>
__device__ __forceinline__ T kw_shift_left(T a, T count) {
  return (unsigned long long)count < 8 * sizeof(T) ? (T)((unsigned long long)a << count) : (T)0;
}

//@ kw_shift_right
template <class T>
__device__ __forceinline__ T kw_shift_right(T a, T count) {
  if ((unsigned long long)count < 8 * sizeof(T)) return (T)(a >> count);
  return kw_below_zero(a) ? (T)-1 : (T)0;
}

//@ kw_larger
template <class T>
__device__ __forceinline__ T kw_larger(T a, T b) {
  return a > b ? a : b;
}

//@ kw_smaller
template <class T>
__device__ __forceinline__ T kw_smaller(T a, T b) {
  return a < b ? a : b;
}

//@ kw_maximum
// Where neither is larger, the sum propagates a NaN and prefers +0 to -0.
__device__ __forceinline__ float kw_maximum(float a, float b) {
  return a > b ? a : a < b || (a == b && a != 0) ? b : a + b;
}
__device__ __forceinline__ double kw_maximum(double a, double b) {
  return a > b ? a : a < b || (a == b && a != 0) ? b : a + b;
}

//@ kw_maximum sm_80
__device__ __forceinline__ float kw_maximum(float a, float b) {
  float result;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}
// Where neither is larger, the sum propagates a NaN and prefers +0 to -0.
__device__ __forceinline__ double kw_maximum(double a, double b) {
  return a > b ? a : a < b || (a == b && a != 0) ? b : a + b;
}

//@ kw_minimum
// Where neither is smaller, the negated sum propagates a NaN and prefers -0 to +0.
__device__ __forceinline__ float kw_minimum(float a, float b) {
  return a < b ? a : a > b || (a == b && a != 0) ? b : -(-a + -b);
}
__device__ __forceinline__ double kw_minimum(double a, double b) {
  return a < b ? a : a > b || (a == b && a != 0) ? b : -(-a + -b);
}

//@ kw_minimum sm_80
__device__ __forceinline__ float kw_minimum(float a, float b) {
  float result;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}
// Where neither is smaller, the negated sum propagates a NaN and prefers -0 to +0.
__device__ __forceinline__ double kw_minimum(double a, double b) {
  return a < b ? a : a > b || (a == b && a != 0) ? b : -(-a + -b);
}

//@ kw_is_nan
template <class T>
__device__ __forceinline__ bool kw_is_nan(T a) {
  return a != a;
}

//@ kw_is_infinite
__device__ __forceinline__ bool kw_is_infinite(float a) { return fabsf(a) > 3.402823466e38f; }
__device__ __forceinline__ bool kw_is_infinite(double a) {
  return fabs(a) > 1.7976931348623157e308;
}

//@ kw_is_finite
__device__ __forceinline__ bool kw_is_finite(float a) { return fabsf(a) <= 3.402823466e38f; }
__device__ __forceinline__ bool kw_is_finite(double a) { return fabs(a) <= 1.7976931348623157e308; }

//@ kw_philox
// The first word of Philox4x32-10.
__device__ __forceinline__ unsigned kw_philox(unsigned long long seed, unsigned long long counter) {
  unsigned a = counter, b = counter >> 32, c = 0, d = 0;
#pragma unroll
  for (unsigned round = 0; round < 10; ++round) {
    const unsigned long long first = 0xd2511f53ull * a, second = 0xcd9e8d57ull * c;
    a = (unsigned)(second >> 32) ^ b ^ ((unsigned)seed + round * 0x9e3779b9u);
    c = (unsigned)(first >> 32) ^ d ^ ((unsigned)(seed >> 32) + round * 0xbb67ae85u);
    b = second;
    d = first;
  }
  return a;
}
