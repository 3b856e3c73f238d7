// The element types that no register has, and conversions. A narrow element is decoded from its
// place `at` in a word; narrowing rounds to nearest even.

//@ kw_bool
struct kw_bool {
  unsigned char bits;
  __device__ static bool decode(unsigned word, int at) { return (word >> 8 * at & 0xff) != 0; }
};

//@ kw_f16 cuda
struct kw_f16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)(word >> 16 * at)));
    return value;
  }
  __device__ static unsigned encode(float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 16;
  }
};

//@ kw_f16 sm_80
struct kw_f16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)(word >> 16 * at)));
    return value;
  }
  __device__ static unsigned encode(float low, float high) {
    unsigned word;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
  }
};

//@ kw_f16 hip
struct kw_f16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __builtin_bit_cast(_Float16, (unsigned short)(word >> 16 * at));
  }
  // The empty `asm` keeps the rounding apart from the arithmetic before it. LLVM would make a
  // product an fma with +0, which loses -0, and a quotient a reciprocal, which misrounds.
  __device__ static unsigned encode(float value) {
    asm("" : "+v"(value));
    return __builtin_bit_cast(unsigned short, (_Float16)value);
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 16;
  }
};

//@ kw_bf16
struct kw_bf16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __uint_as_float(at == 0 ? word << 16 : word & 0xffff0000u);
  }
  __device__ static unsigned encode(float value) {
    const unsigned wide = __float_as_uint(value);
    return value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 16;
  }
};

//@ kw_bf16 sm_80
struct kw_bf16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __uint_as_float(at == 0 ? word << 16 : word & 0xffff0000u);
  }
  __device__ static unsigned encode(float low, float high) {
    unsigned word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
  }
};

//@ kw_encode_fp8
// Saturates at the code `Largest`.
template <int Fraction, int Bias, unsigned Largest>
__device__ __forceinline__ unsigned kw_encode_fp8(float value) {
  const unsigned sign = __float_as_uint(value) >> 24 & 0x80;
  const unsigned size = __float_as_uint(value) & 0x7fffffff;
  if (size > 0x7f800000) return 0x7f;
  if (size < (128 - Bias) << 23) {
    // Floats of this size are one subnormal apart, so adding it does the rounding.
    const unsigned aligner = (151 - Bias - Fraction) << 23;
    return sign | (__float_as_uint(__uint_as_float(size) + __uint_as_float(aligner)) - aligner);
  }
  const int dropped = 23 - Fraction;
  const unsigned rounded = (size + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
  const unsigned code = rounded - ((127 - Bias) << Fraction);
  return sign | (code < Largest ? code : Largest);
}

//@ kw_f8e4m3
// CUDA 12.0 has the conversions only from sm_90 on.
struct kw_f8e4m3 {
  unsigned char bits;
  __device__ static float decode(unsigned word, int at) {
#if __CUDA_ARCH__ >= (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ == 1200 ? 900 : 890)
    unsigned pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"((unsigned short)(word >> 16 * (at / 2))));
    return kw_f16::decode(pair, at % 2);
#else
    const unsigned code = word >> 8 * at;
    const unsigned half = (code & 0x7f) == 0x7f ? 0x7fff : (code & 0x80) << 8 | (code & 0x7f) << 7;
    return kw_f16::decode(half, 0) * 256.0f;
#endif
  }
  __device__ static unsigned encode(float low, float high) {
#if __CUDA_ARCH__ >= (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ == 1200 ? 900 : 890)
    unsigned short pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return kw_encode_fp8<3, 7, 0x7e>(low) | kw_encode_fp8<3, 7, 0x7e>(high) << 8;
#endif
  }
};

//@ kw_f8e5m2
struct kw_f8e5m2 {
  unsigned char bits;
  __device__ static float decode(unsigned word, int at) {
    return kw_f16::decode(word >> 8 * at << 8, 0);
  }
  __device__ static unsigned encode(float low, float high) {
#if __CUDA_ARCH__ >= (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ == 1200 ? 900 : 890)
    unsigned short pair;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return kw_encode_fp8<2, 15, 0x7b>(low) | kw_encode_fp8<2, 15, 0x7b>(high) << 8;
#endif
  }
};

//@ kw_fnuz
// AMD's fp8: the code of -0 is the one NaN, and there is no infinity.
template <int Fraction, int Bias>
struct kw_fnuz {
  unsigned char bits;
  __device__ static float decode(unsigned word, int at) {
    const unsigned code = word >> 8 * at & 0xff;
    const unsigned size = code & 0x7f;
    const float subnormal = size * __uint_as_float((128 - Bias - Fraction) << 23);
    const unsigned wide = size < 1 << Fraction ? __float_as_uint(subnormal)
                                               : (size << (23 - Fraction)) + ((127 - Bias) << 23);
    return __uint_as_float(code == 0x80 ? 0x7fc00000 : wide | code >> 7 << 31);
  }
  __device__ static unsigned encode(float value) {
    const unsigned code = kw_encode_fp8<Fraction, Bias, 0x7f>(value);
    return value != value ? 0x80 : code == 0x80 ? 0 : code;
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 8;
  }
};

//@ kw_f8e4m3fnuz
using kw_f8e4m3fnuz = kw_fnuz<3, 8>;

//@ kw_f8e5m2fnuz
using kw_f8e5m2fnuz = kw_fnuz<2, 16>;

//@ kw_f8e8m0
// The exponent of an f32, whose code 0 is 2^-127 and not zero.
struct kw_f8e8m0 {
  unsigned char bits;
  __device__ static float decode(unsigned word, int at) {
    const unsigned code = word >> 8 * at & 0xff;
    return __uint_as_float(code << 23 | (code == 0 || code == 0xff ? 0x400000 : 0));
  }
  __device__ static unsigned encode(float value) {
    const unsigned size = __float_as_uint(value) & 0x7fffffff;
    if (size >= 0x7f000000) return size > 0x7f800000 ? 0xff : 0xfe;
    return size < 0x600000 ? 0 : (size + 0x400000) >> 23;
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 8;
  }
};

//@ kw_encode
template <class Narrow>
__device__ __forceinline__ unsigned kw_encode(float value) {
  return Narrow::encode(value, 0.0f);
}

//@ kw_bitcast
template <class To, class From>
__device__ __forceinline__ To kw_bitcast(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

//@ kw_decode
template <class Narrow>
__device__ __forceinline__ auto kw_decode(unsigned bits) {
  return Narrow::decode(bits, 0);
}

//@ kw_narrow_to_float
// A GPU converts from 8 and 16 bits at an eighth of the rate at which it adds. Floats around
// 1.5 * 2^23 are 1 apart, so their bits count.
__device__ __forceinline__ float kw_narrow_to_float(int value) {
  return __uint_as_float(0x4b400000 + value) - 12582912.0f;
}

//@ kw_round_to
template <class Narrow>
__device__ __forceinline__ float kw_round_to(float value) {
  return Narrow::decode(Narrow::encode(0.0f, value), 1);
}

//@ kw_round_to_odd
// Truncates, and marks an inexact result in its last bit. Any narrower type then rounds correctly.
__device__ __forceinline__ float kw_round_to_odd(double value) {
  const float nearest = (float)value;
  if (nearest == value || value != value) return nearest;
  return __uint_as_float((__float_as_uint(nearest) - (fabs((double)nearest) > fabs(value))) | 1);
}

//@ kw_integer_to_odd
template <class T>
__device__ __forceinline__ float kw_integer_to_odd(T value) {
  const bool is_negative = (T)-1 < (T)1 && (long long)value < 0;
  unsigned long long size = is_negative ? 0 - (unsigned long long)value : value;
  // What a double cannot hold is gathered in the lowest bit that it can.
  if (size >> 53 != 0) size = (size | ((size & 0x7ff) + 0x7ff)) & ~0x7ffull;
  return kw_round_to_odd(is_negative ? -(double)size : (double)size);
}

//@ kw_saturate
template <class Float, class T>
__device__ __forceinline__ T kw_saturate(Float value, T least, T most) {
  if (value != value) return 0;
  return value <= (Float)least ? least : value >= (Float)most ? most : (T)value;
}
