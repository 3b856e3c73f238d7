// Integer intrinsics, and floats seen as their bits.
#pragma once

#define __KW_REINTERPRET(name, To, From) \
  __KW_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
__KW_REINTERPRET(__float_as_uint, unsigned, float)
__KW_REINTERPRET(__float_as_int, int, float)
__KW_REINTERPRET(__uint_as_float, float, unsigned)
__KW_REINTERPRET(__int_as_float, float, int)
__KW_REINTERPRET(__double_as_longlong, long long, double)
__KW_REINTERPRET(__longlong_as_double, double, long long)

__KW_INLINE unsigned long long __kw_join(unsigned low, unsigned high) {
  return (unsigned long long)high << 32 | low;
}
__KW_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__KW_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
__KW_INLINE double __hiloint2double(int high, int low) {
  return __longlong_as_double(__kw_join(low, high));
}

__KW_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__KW_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__KW_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__KW_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__KW_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__KW_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__KW_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__KW_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__KW_INLINE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__KW_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
__KW_INLINE long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
__KW_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

// Unlike prmt, it reads three bits of each selector and so never spreads a sign.
__KW_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned long long bytes = __kw_join(low, high);
  return (bytes >> (selectors & 7) * 8 & 0xff) | (bytes >> (selectors >> 4 & 7) * 8 & 0xff) << 8 |
         (bytes >> (selectors >> 8 & 7) * 8 & 0xff) << 16 |
         (bytes >> (selectors >> 12 & 7) * 8 & 0xff) << 24;
}

__KW_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __kw_join(low, high) >> (shift & 31);
}
__KW_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return __kw_join(low, high) >> (shift < 32 ? shift : 32);
}
__KW_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __kw_join(low, high) << (shift & 31) >> 32;
}
__KW_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __kw_join(low, high) << (shift < 32 ? shift : 32) >> 32;
}

#define __KW_MIN_MAX(R, A, B)                                 \
  __KW_INLINE R min(A a, B b) { return (R)a < (R)b ? a : b; } \
  __KW_INLINE R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define __KW_INTEGER(T)                            \
  __KW_MIN_MAX(T, T, T)                            \
  __KW_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  __KW_MIN_MAX(unsigned T, T, unsigned T)          \
  __KW_MIN_MAX(unsigned T, unsigned T, T)          \
  __KW_INLINE T abs(T x) { return x < 0 ? -(unsigned T)x : x; }
__KW_INTEGER(int)
__KW_INTEGER(long)
__KW_INTEGER(long long)
__KW_INLINE long labs(long x) { return abs(x); }
__KW_INLINE long long llabs(long long x) { return abs(x); }
