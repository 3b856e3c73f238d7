// Bit fields, narrow products and dot products.
#pragma once

#include "emulator/amdgpu/library/hooks.cuh"

KW_EXPORT unsigned char __ockl_clz_u8(unsigned char x) { return __builtin_clzg(x, 8); }
KW_EXPORT unsigned short __ockl_clz_u16(unsigned short x) { return __builtin_clzg(x, 16); }
KW_EXPORT u32 __ockl_clz_u32(u32 x) { return __builtin_clzg(x, 32); }
KW_EXPORT u64 __ockl_clz_u64(u64 x) { return __builtin_clzg(x, 64); }

KW_EXPORT int __ockl_mul24_i32(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
KW_EXPORT u32 __ockl_mul24_u32(u32 a, u32 b) { return (a & 0xffffff) * (b & 0xffffff); }
KW_EXPORT int __ockl_mul_hi_i32(int a, int b) { return (long long)a * b >> 32; }
KW_EXPORT u32 __ockl_mul_hi_u32(u32 a, u32 b) { return (u64)a * b >> 32; }
KW_EXPORT u32 __ockl_sadd_u32(u32 a, u32 b, u32 c) { return (a > b ? a - b : b - a) + c; }

KW_EXPORT u32 amdgcn_ubfe_i32(u32 word, u32 first, u32 count) {
  return word >> first % 32 & ((1U << count % 32) - 1);
}
KW_EXPORT int amdgcn_sbfe_i32(int word, u32 first, u32 count) {
  const u32 spare = 32 - count % 32;
  return spare == 32 ? 0 : word >> first % 32 << spare >> spare;
}
KW_EXPORT u32 amdgcn_alignbyte(u32 high, u32 low, u32 bytes) {
  return ((u64)high << 32 | low) >> bytes % 4 * 8;
}

/// A selector picks a byte, or from 8 on spreads the sign of a half word, or gives 0 or 255.
KW_EXPORT u32 amdgcn_perm(u32 high, u32 low, u32 selectors) {
  const u64 bytes = (u64)high << 32 | low;
  u32 result = 0;
  for (int place = 0; place < 32; place += 8) {
    const u32 pick = selectors >> place & 0xff;
    const u32 byte = pick < 8    ? bytes >> pick * 8
                     : pick < 12 ? -(bytes >> ((pick - 8) * 16 + 15) & 1)
                                 : -(pick > 12);
    result |= (byte & 0xff) << place;
  }
  return result;
}

/// Of the fields of `kBits` bits in two words, which have the sign of `T`.
template <int kBits, class T>
KW_LOCAL T dot(T a, T b, T sum, bool saturate) {
  long long exact = sum;
  for (int above = 0; above < 32; above += kBits)
    exact += (long long)(T(a << above) >> (32 - kBits)) * (T(b << above) >> (32 - kBits));
  constexpr long long kLeast = T(-1) < 0 ? -0x8000'0000LL : 0, kMost = kLeast + 0xffff'ffffLL;
  return !saturate ? exact : exact < kLeast ? kLeast : exact > kMost ? kMost : exact;
}

#define KW_DOT(name, T, bits, Operand)                             \
  KW_EXPORT T name(Operand a, Operand b, T sum, bool saturate) {   \
    return dot<bits>(bits_as<T>(a), bits_as<T>(b), sum, saturate); \
  }
using Shorts = Vector<short, 2>;
using Bytes = Vector<char, 4>;
KW_DOT(__ockl_sdot2, int, 16, Shorts)
KW_DOT(__ockl_udot2, u32, 16, Shorts)
KW_DOT(__ockl_sdot4, int, 8, Bytes)
KW_DOT(__ockl_udot4, u32, 8, Bytes)
KW_DOT(__ockl_sdot8, int, 4, int)
KW_DOT(__ockl_udot8, u32, 4, int)
KW_DOT(amdgcn_sdot2, int, 16, Shorts)
KW_DOT(amdgcn_udot2, u32, 16, Shorts)
KW_DOT(amdgcn_sdot4, int, 8, int)
KW_DOT(amdgcn_udot4, u32, 8, int)
KW_DOT(amdgcn_sdot8, int, 4, int)
KW_DOT(amdgcn_udot8, u32, 4, int)
