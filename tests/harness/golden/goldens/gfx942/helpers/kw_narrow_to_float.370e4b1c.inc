// A GPU converts from 8 and 16 bits at an eighth of the rate at which it adds. Floats around
// 1.5 * 2^23 are 1 apart, so their bits count.
__device__ __forceinline__ float kw_narrow_to_float(int value) {
  return __uint_as_float(0x4b400000 + value) - 12582912.0f;
}
