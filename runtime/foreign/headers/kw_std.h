// What device code takes from the standard library, for compilers that come without one. It stands
// in for every standard header. The names are in a namespace of their own, so that those which a
// compiler predefines in `std` win.
#pragma once

#include "kw_numbers.h"

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
#ifdef __KW_EMULATOR
typedef long int64_t;
typedef unsigned long uint64_t;
#elif defined(__KW_NVRTC)
// As NVIDIA's own headers have them under NVRTC.
typedef long long int64_t;
typedef unsigned long long uint64_t;
#endif
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
typedef long ptrdiff_t;
typedef long ssize_t;

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL

namespace __kw_std {

using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t, ::size_t, ::uint16_t,
    ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;
using nullptr_t = decltype(nullptr);

template <class _T, _T __value>
struct integral_constant {
  using value_type = _T;
  using type = integral_constant;
  static constexpr _T value = __value;
  __device__ constexpr operator _T() const { return __value; }
  __device__ constexpr _T operator()() const { return __value; }
};
template <bool __value>
using bool_constant = integral_constant<bool, __value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

// clang-format off
template <class _T> struct type_identity { using type = _T; };
template <class...> using void_t = void;
template <bool, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> : type_identity<_T> {};
template <bool __b, class _T = void> using enable_if_t = typename enable_if<__b, _T>::type;
template <bool, class _T, class _F> struct conditional : type_identity<_F> {};
template <class _T, class _F> struct conditional<true, _T, _F> : type_identity<_T> {};
template <bool __b, class _T, class _F> using conditional_t = typename conditional<__b, _T, _F>::type;
template <class _A, class _B> struct is_same : false_type {};
template <class _A> struct is_same<_A, _A> : true_type {};
template <class _A, class _B> constexpr bool is_same_v = is_same<_A, _B>::value;

#define __KW_REMOVE(name, pattern)                                \
  template <class _T> struct name : type_identity<_T> {};          \
  template <class _T> struct name<pattern> : type_identity<_T> {}; \
  template <class _T> using name##_t = typename name<_T>::type;
__KW_REMOVE(remove_const, const _T)
__KW_REMOVE(remove_volatile, volatile _T)
__KW_REMOVE(remove_pointer, _T*)
__KW_REMOVE(remove_reference, _T&)
template <class _T> struct remove_reference<_T&&> : type_identity<_T> {};

#define __KW_TRANSFORM(name, ...)                              \
  template <class _T> using name##_t = __VA_ARGS__;            \
  template <class _T> struct name : type_identity<name##_t<_T>> {};
template <class _T, class _C, class _S, class _I, class _L>
using __by_size = conditional_t<sizeof(_T) == 1, _C, conditional_t<sizeof(_T) == 2, _S,
                  conditional_t<sizeof(_T) == 4, _I, _L>>>;
__KW_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<_T>>)
__KW_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<_T>>)
__KW_TRANSFORM(decay, remove_cvref_t<_T>)
template <class _T, class... _U> constexpr bool __one_of = (is_same_v<remove_cv_t<_T>, _U> || ...);
__KW_TRANSFORM(make_signed, __by_size<_T, int8_t, int16_t, int32_t,
               conditional_t<__one_of<_T, long, unsigned long>, long, long long>>)
__KW_TRANSFORM(make_unsigned, __by_size<_T, uint8_t, uint16_t, uint32_t,
               conditional_t<__one_of<_T, long, unsigned long>, unsigned long, unsigned long long>>)

#define __KW_PREDICATE(name, ...)                           \
  template <class _T> constexpr bool name##_v = __VA_ARGS__; \
  template <class _T> struct name : bool_constant<name##_v<_T>> {};
__KW_PREDICATE(is_void, __one_of<_T, void>)
__KW_PREDICATE(is_floating_point, __one_of<_T, float, double>)
__KW_PREDICATE(is_unsigned, __one_of<_T, bool, uint8_t, uint16_t, uint32_t, unsigned long, unsigned long long>)
__KW_PREDICATE(is_signed, __one_of<_T, char, int8_t, int16_t, int32_t, long, long long, float, double>)
__KW_PREDICATE(is_arithmetic, is_signed_v<_T> || is_unsigned_v<_T>)
__KW_PREDICATE(is_integral, is_arithmetic_v<_T> && !is_floating_point_v<_T>)
__KW_PREDICATE(is_pointer, !is_same_v<remove_cv_t<_T>, remove_pointer_t<remove_cv_t<_T>>>)
__KW_PREDICATE(is_const, !is_same_v<_T, remove_const_t<_T>>)
__KW_PREDICATE(is_trivially_copyable, __is_trivially_copyable(_T))

template <class _T> __device__ _T&& declval();
template <class _T> __device__ constexpr remove_reference_t<_T>&& move(_T&& __x) {
  return static_cast<remove_reference_t<_T>&&>(__x);
}
template <class _T> __device__ constexpr _T&& forward(remove_reference_t<_T>& __x) {
  return static_cast<_T&&>(__x);
}
template <class _T> __device__ constexpr void swap(_T& __a, _T& __b) {
  const _T __old = __a;
  __a = __b;
  __b = __old;
}
template <class _T> __device__ constexpr const _T& min(const _T& __a, const _T& __b) {
  return __b < __a ? __b : __a;
}
template <class _T> __device__ constexpr const _T& max(const _T& __a, const _T& __b) {
  return __a < __b ? __b : __a;
}
template <class _T> __device__ constexpr const _T& clamp(const _T& __x, const _T& __low, const _T& __high) {
  return __x < __low ? __low : __high < __x ? __high : __x;
}

template <class _T, bool = is_integral_v<_T>> struct __integer_limits {
  static constexpr bool is_specialized = false;
};
template <class _T> struct __integer_limits<_T, true> {
  static constexpr bool is_specialized = true, is_integer = true, is_signed = is_signed_v<_T>;
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int digits = is_same_v<_T, bool> ? 1 : 8 * sizeof(_T) - is_signed;
  __device__ static constexpr _T max() { return _T(~0ull >> (64 - digits)); }
  __device__ static constexpr _T min() { return is_signed ? _T(-max() - 1) : _T(0); }
  __device__ static constexpr _T lowest() { return min(); }
  __device__ static constexpr _T epsilon() { return 0; }
  __device__ static constexpr _T infinity() { return 0; }
  __device__ static constexpr _T quiet_NaN() { return 0; }
};
template <class _T> struct numeric_limits : __integer_limits<_T> {};
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
#define __KW_FLOAT_LIMITS(_T, prefix)                                                \
  template <> struct numeric_limits<_T> {                                            \
    static constexpr bool is_specialized = true, is_integer = false, is_signed = true; \
    static constexpr bool has_infinity = true, has_quiet_NaN = true;                 \
    static constexpr int digits = prefix##_MANT_DIG;                                 \
    __device__ static constexpr _T max() { return prefix##_MAX; }                    \
    __device__ static constexpr _T min() { return prefix##_MIN; }                    \
    __device__ static constexpr _T lowest() { return -prefix##_MAX; }                \
    __device__ static constexpr _T epsilon() { return prefix##_EPSILON; }            \
    __device__ static constexpr _T denorm_min() { return prefix##_TRUE_MIN; }        \
    __device__ static constexpr _T infinity() { return INFINITY; }                   \
    __device__ static constexpr _T quiet_NaN() { return NAN; }                       \
  };
__KW_FLOAT_LIMITS(float, FLT)
__KW_FLOAT_LIMITS(double, DBL)
// clang-format on

}  // namespace __kw_std

namespace std {

using namespace __kw_std;

#define __KW_MATH(name) using ::name, ::name##f;
// clang-format off
__KW_MATH(exp) __KW_MATH(exp2) __KW_MATH(expm1) __KW_MATH(log) __KW_MATH(log2) __KW_MATH(log10)
__KW_MATH(log1p) __KW_MATH(sin) __KW_MATH(cos) __KW_MATH(tan) __KW_MATH(asin) __KW_MATH(acos)
__KW_MATH(atan) __KW_MATH(atan2) __KW_MATH(sinh) __KW_MATH(cosh) __KW_MATH(tanh) __KW_MATH(erf)
__KW_MATH(erfc) __KW_MATH(cbrt) __KW_MATH(sqrt) __KW_MATH(pow) __KW_MATH(hypot) __KW_MATH(fmod)
__KW_MATH(fabs) __KW_MATH(floor) __KW_MATH(ceil) __KW_MATH(trunc) __KW_MATH(rint) __KW_MATH(round)
__KW_MATH(nearbyint) __KW_MATH(fmin) __KW_MATH(fmax) __KW_MATH(fma) __KW_MATH(copysign)
__KW_MATH(ldexp) __KW_MATH(frexp) __KW_MATH(lround) __KW_MATH(lrint)
using ::abs, ::isfinite, ::isinf, ::isnan, ::memcpy, ::memset, ::printf, ::signbit;
// clang-format on

}  // namespace std
