// A 16-bit float, its pair and their intrinsics. Included once for each format, with these defined:
// __KW_ONE and __KW_TWO, the types; __KW_NUMBER, the format; and __KW_NAME(a, b) and
// __KW_PAIR_NAME(a, b), which put "half" or "half2" and the like between two parts of a name.

#define __KW_HOST_TOO __host__ __KW_INLINE
#define __KW_RAW(type) __KW_JOIN(type, _raw)

#ifndef __KW_JOIN
#define __KW_PASTE(a, b) a##b
#define __KW_JOIN(a, b) __KW_PASTE(a, b)

template <__kw::Number __format>
__KW_HOST_TOO unsigned short __kw_narrow(float x) {
  if (__format == __kw::Number::f16) return __builtin_bit_cast(unsigned short, (_Float16)x);
  const unsigned bits = __builtin_bit_cast(unsigned, x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
template <__kw::Number __format>
__KW_HOST_TOO float __kw_widen(unsigned short bits) {
  if (__format == __kw::Number::f16) return __builtin_bit_cast(_Float16, bits);
  return __builtin_bit_cast(float, (unsigned)bits << 16);
}

// Whatever their names say, HIP's conversions to integers truncate.
#define __KW_WHOLE(function, x) (x)

// Unlike a cast, these conversions saturate to 16 bits too.
template <class _I>
__KW_INLINE _I __kw_to_integer(float x) {
  if (sizeof(_I) > 2 || x != x) return (_I)x;
  return (_I)(_I(-1) < 0 ? fminf(fmaxf(x, -32768), 32767) : fminf(x, 65535));
}

template <class _Bits, class _T>
__KW_INLINE _T __kw_atomic_add(_T* address, _T value) {
  _Bits old = __atomic_load_n((_Bits*)address, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n((_Bits*)address, &old,
                                      __kw_bits<_Bits>(__kw_bits<_T>(old) + value), false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return __kw_bits<_T>(old);
}
#endif

struct alignas(2) __KW_RAW(__KW_ONE) {
  unsigned short x;
};
struct alignas(4) __KW_RAW(__KW_TWO) {
  unsigned short x, y;
};

struct alignas(2) __KW_ONE {
  unsigned short __x;

  __KW_ONE() = default;
  __KW_HOST_TOO constexpr __KW_ONE(__KW_RAW(__KW_ONE) raw) : __x(raw.x) {}
  __KW_HOST_TOO __KW_ONE(float x) : __x(__kw_narrow<__kw::Number::__KW_NUMBER>(x)) {}
  __KW_INLINE __KW_ONE(double x)
      : __x(__kw_compute<unsigned short>(__KW_OP(convert, __KW_NUMBER, f64, rn), x)) {}
  template <class _I, class = decltype(_I() % 1)>
  __KW_INLINE __KW_ONE(_I x) : __KW_ONE((double)x) {}
  template <class _T, class = decltype(_T::__x), class = decltype(_T().operator float())>
  explicit __KW_INLINE __KW_ONE(_T other) : __KW_ONE((float)other) {}
  // Templates, so that the type stays trivial.
  template <class = void>
  __KW_INLINE __KW_ONE(const volatile __KW_ONE& other) : __x(other.__x) {}
  template <class = void>
  __KW_INLINE void operator=(__KW_ONE other) volatile {
    __x = other.__x;
  }
  __KW_HOST_TOO operator float() const { return __kw_widen<__kw::Number::__KW_NUMBER>(__x); }
  __KW_HOST_TOO operator __KW_RAW(__KW_ONE)() const { return {__x}; }
};

struct alignas(4) __KW_TWO {
  __KW_ONE x, y;

  __KW_TWO() = default;
  __KW_HOST_TOO constexpr __KW_TWO(__KW_ONE x, __KW_ONE y) : x(x), y(y) {}
  __KW_HOST_TOO __KW_TWO(__KW_RAW(__KW_TWO) raw)
      : x(__KW_RAW(__KW_ONE){raw.x}), y(__KW_RAW(__KW_ONE){raw.y}) {}
  __KW_HOST_TOO operator __KW_RAW(__KW_TWO)() const { return {x.__x, y.__x}; }
};

// clang-format off
__KW_INLINE __KW_ONE __KW_NAME(__ushort_as_, )(unsigned short x) { return __KW_RAW(__KW_ONE){x}; }
__KW_INLINE __KW_ONE __KW_NAME(__short_as_, )(short x) { return __KW_NAME(__ushort_as_, )(x); }
__KW_INLINE unsigned short __KW_NAME(__, _as_ushort)(__KW_ONE x) { return x.__x; }
__KW_INLINE short __KW_NAME(__, _as_short)(__KW_ONE x) { return x.__x; }

__KW_HOST_TOO float __KW_NAME(__, 2float)(__KW_ONE x) { return x; }
__KW_HOST_TOO __KW_ONE __KW_NAME(__float2, )(float x) { return x; }
__KW_INLINE __KW_ONE __KW_NAME(__double2, )(double x) { return x; }
#define __KW_FROM(prefix, suffix, From, source, rounding)                                          \
  __KW_INLINE __KW_ONE __KW_NAME(prefix, suffix)(From x) {                                         \
    return __KW_RAW(__KW_ONE){__kw_compute<unsigned short>(__KW_OP(convert, __KW_NUMBER, source, rounding), x)}; \
  }
#define __KW_FROM_EACH_WAY(prefix, From, source)                         \
  __KW_INLINE __KW_ONE __KW_NAME(prefix, _rn)(From x) { return x; }      \
  __KW_FROM(prefix, _rz, From, source, rz) __KW_FROM(prefix, _rd, From, source, rm) \
  __KW_FROM(prefix, _ru, From, source, rp)
#define __KW_INTEGER_WAYS(name, I, source)                                                     \
  __KW_FROM_EACH_WAY(__##name##2, I, source)                                                   \
  __KW_INLINE I __KW_NAME(__, 2##name##_rn)(__KW_ONE x) { return __kw_to_integer<I>(__KW_WHOLE(rintf, x)); }  \
  __KW_INLINE I __KW_NAME(__, 2##name##_rz)(__KW_ONE x) { return __kw_to_integer<I>(x); }         \
  __KW_INLINE I __KW_NAME(__, 2##name##_rd)(__KW_ONE x) { return __kw_to_integer<I>(__KW_WHOLE(floorf, x)); } \
  __KW_INLINE I __KW_NAME(__, 2##name##_ru)(__KW_ONE x) { return __kw_to_integer<I>(__KW_WHOLE(ceilf, x)); }
__KW_FROM_EACH_WAY(__float2, float, f32)
__KW_INTEGER_WAYS(short, short, s16)
__KW_INTEGER_WAYS(ushort, unsigned short, u16)
__KW_INTEGER_WAYS(int, int, s32)
__KW_INTEGER_WAYS(uint, unsigned, u32)
__KW_INTEGER_WAYS(ll, long long, s64)
__KW_INTEGER_WAYS(ull, unsigned long long, u64)

__KW_HOST_TOO __KW_TWO __KW_PAIR_NAME(make_, )(__KW_ONE x, __KW_ONE y) { return {x, y}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__halves2, )(__KW_ONE x, __KW_ONE y) { return {x, y}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__float2, _rn)(float x) { return {x, x}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__floats2, _rn)(float x, float y) { return {x, y}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__float22, _rn)(float2 v) { return {v.x, v.y}; }
__KW_INLINE float2 __KW_PAIR_NAME(__, 2float2)(__KW_TWO v) { return {(float)v.x, (float)v.y}; }
__KW_INLINE __KW_TWO __KW_JOIN(__KW_NAME(__, 2), __KW_PAIR_NAME(, ))(__KW_ONE x) { return {x, x}; }
__KW_INLINE __KW_ONE __KW_NAME(__low2, )(__KW_TWO v) { return v.x; }
__KW_INLINE __KW_ONE __KW_NAME(__high2, )(__KW_TWO v) { return v.y; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__low2, )(__KW_TWO v) { return {v.x, v.x}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__high2, )(__KW_TWO v) { return {v.y, v.y}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__lows2, )(__KW_TWO a, __KW_TWO b) { return {a.x, b.x}; }
__KW_INLINE __KW_TWO __KW_PAIR_NAME(__highs2, )(__KW_TWO a, __KW_TWO b) { return {a.y, b.y}; }
__KW_INLINE __KW_TWO __lowhigh2highlow(__KW_TWO v) { return {v.y, v.x}; }
__KW_INLINE float __low2float(__KW_TWO v) { return v.x; }
__KW_INLINE float __high2float(__KW_TWO v) { return v.y; }

// A float has over twice the digits, so one operation in it and a rounding give the exact result.
#define __KW_LANES_1(one, two, result)                                        \
  __KW_INLINE __KW_ONE one(__KW_ONE x) { const float a = x; return result; } \
  __KW_INLINE __KW_TWO two(__KW_TWO a) { return {one(a.x), one(a.y)}; }
#define __KW_LANES_2(one, two, result)                                                              \
  __KW_INLINE __KW_ONE one(__KW_ONE x, __KW_ONE y) { const float a = x, b = y; return result; } \
  __KW_INLINE __KW_TWO two(__KW_TWO a, __KW_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define __KW_LANES_3(one, two, flags)                                                            \
  __KW_INLINE __KW_ONE one(__KW_ONE a, __KW_ONE b, __KW_ONE c) {                                 \
    return __KW_RAW(__KW_ONE){__kw_compute<unsigned short>(                                      \
        {__kw::Arithmetic::fma, __kw::Number::__KW_NUMBER, __kw::Number::__KW_NUMBER, __kw::Rounding::rn, flags}, \
        a.__x, b.__x, c.__x)};                                                                   \
  }                                                                                              \
  __KW_INLINE __KW_TWO two(__KW_TWO a, __KW_TWO b, __KW_TWO c) { return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)}; }
#define __KW_OPERATOR(name, op)                                                                     \
  __KW_LANES_2(__h##name, __h##name##2, a op b)                                                     \
  __KW_LANES_2(__h##name##_rn, __h##name##2_rn, a op b)                                             \
  __KW_LANES_2(__h##name##_sat, __h##name##2_sat, __saturatef(a op b))                              \
  __KW_INLINE __KW_ONE operator op(__KW_ONE a, __KW_ONE b) { return __h##name(a, b); }              \
  __KW_INLINE __KW_TWO operator op(__KW_TWO a, __KW_TWO b) { return __h##name##2(a, b); }           \
  __KW_INLINE __KW_ONE& operator op##=(__KW_ONE& a, __KW_ONE b) { return a = a op b; }              \
  __KW_INLINE __KW_TWO& operator op##=(__KW_TWO& a, __KW_TWO b) { return a = a op b; }
__KW_OPERATOR(add, +)
__KW_OPERATOR(sub, -)
__KW_OPERATOR(mul, *)
__KW_OPERATOR(div, /)
__KW_INLINE __KW_TWO __h2div(__KW_TWO a, __KW_TWO b) { return a / b; }
__KW_LANES_3(__hfma, __hfma2, 0)
__KW_LANES_3(__hfma_sat, __hfma2_sat, __kw::kSaturate)
__KW_LANES_3(__hfma_relu, __hfma2_relu, __kw::kRelu)
__KW_LANES_2(__hmax, __hmax2, a == b ? (signbit(a) ? b : a) : fmaxf(a, b))
__KW_LANES_2(__hmin, __hmin2, a == b ? (signbit(a) ? a : b) : fminf(a, b))
__KW_LANES_2(__hmax_nan, __hmax2_nan, a != a || b != b ? a + b : (float)__hmax(x, y))
__KW_LANES_2(__hmin_nan, __hmin2_nan, a != a || b != b ? a + b : (float)__hmin(x, y))
__KW_LANES_1(__hneg, __hneg2, -a)
__KW_LANES_1(__habs, __habs2, fabsf(a))
__KW_LANES_1(hrcp, h2rcp, 1 / a)
__KW_LANES_1(htanh_approx, h2tanh_approx, __tanhf(a))
#define __KW_FUNCTION(name) __KW_LANES_1(h##name, h2##name, name##f(a))
__KW_FUNCTION(sqrt) __KW_FUNCTION(rsqrt) __KW_FUNCTION(exp) __KW_FUNCTION(exp2) __KW_FUNCTION(exp10)
__KW_FUNCTION(log) __KW_FUNCTION(log2) __KW_FUNCTION(log10) __KW_FUNCTION(sin) __KW_FUNCTION(cos)
__KW_FUNCTION(tanh) __KW_FUNCTION(floor) __KW_FUNCTION(ceil) __KW_FUNCTION(trunc) __KW_FUNCTION(rint)
__KW_INLINE __KW_ONE& operator++(__KW_ONE& a) { return a += 1; }
__KW_INLINE __KW_ONE& operator--(__KW_ONE& a) { return a -= 1; }
__KW_INLINE __KW_ONE operator++(__KW_ONE& a, int) { const __KW_ONE old = a; ++a; return old; }
__KW_INLINE __KW_ONE operator--(__KW_ONE& a, int) { const __KW_ONE old = a; --a; return old; }
__KW_INLINE __KW_ONE operator+(__KW_ONE a) { return a; }
__KW_INLINE __KW_TWO operator+(__KW_TWO a) { return a; }
__KW_INLINE __KW_ONE operator-(__KW_ONE a) { return __hneg(a); }
__KW_INLINE __KW_TWO operator-(__KW_TWO a) { return __hneg2(a); }

#define __KW_TEST(name, result)                                                                      \
  __KW_INLINE bool __h##name(__KW_ONE x, __KW_ONE y) { const float a = x, b = y; return result; }   \
  __KW_INLINE bool __hb##name##2(__KW_TWO a, __KW_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
  __KW_INLINE __KW_TWO __h##name##2(__KW_TWO a, __KW_TWO b) {                                        \
    return {(float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y)};                                 \
  }
#define __KW_MASK_TEST(name)                                                                         \
  __KW_INLINE unsigned __h##name##2_mask(__KW_TWO a, __KW_TWO b) {                                   \
    return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                        \
  }
#define __KW_COMPARISON(name, op, for_operator)                                                      \
  __KW_TEST(name, a == a && b == b && a op b)                                                        \
  __KW_TEST(name##u, a != a || b != b || a op b)                                                     \
  __KW_MASK_TEST(name) __KW_MASK_TEST(name##u)                                                       \
  __KW_INLINE bool operator op(__KW_ONE a, __KW_ONE b) { return __h##for_operator(a, b); }           \
  __KW_INLINE bool operator op(__KW_TWO a, __KW_TWO b) { return __hb##for_operator##2(a, b); }
__KW_COMPARISON(eq, ==, eq) __KW_COMPARISON(ne, !=, neu) __KW_COMPARISON(lt, <, lt)
__KW_COMPARISON(le, <=, le) __KW_COMPARISON(gt, >, gt) __KW_COMPARISON(ge, >=, ge)
__KW_INLINE bool __hisnan(__KW_ONE x) { return isnan((float)x); }
__KW_INLINE int __hisinf(__KW_ONE x) { return isinf((float)x) ? ((float)x < 0 ? -1 : 1) : 0; }
__KW_INLINE __KW_TWO __hisnan2(__KW_TWO v) { return __hneu2(v, v); }

__KW_INLINE __KW_ONE atomicAdd(__KW_ONE* address, __KW_ONE value) { return __kw_atomic_add<unsigned short>(address, value); }
__KW_INLINE __KW_TWO atomicAdd(__KW_TWO* address, __KW_TWO value) { return __kw_atomic_add<unsigned>(address, value); }
// clang-format on

#undef __KW_ONE
#undef __KW_TWO
#undef __KW_NUMBER
#undef __KW_NAME
#undef __KW_PAIR_NAME
