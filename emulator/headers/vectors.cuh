// float4 and its kin.
#pragma once

// In HIP, one value fills every lane.
#define __KW_MAKERS(type, splat, parameters, ...) \
  type() = default;                               \
  constexpr type(decltype(x) all) : type splat {} \
  constexpr type parameters : __VA_ARGS__ {}

// clang-format off
#define __KW_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; \
    __KW_MAKERS(name##2, (all, all), (T x, T y), x(x), y(y)) }; \
  struct name##3 { T x, y, z; \
    __KW_MAKERS(name##3, (all, all, all), (T x, T y, T z), x(x), y(y), z(z)) }; \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; \
    __KW_MAKERS(name##4, (all, all, all, all), (T x, T y, T z, T w), x(x), y(y), z(z), w(w)) }; \
  __host__ __KW_INLINE name##1 make_##name##1(T x) { return {x}; } \
  __host__ __KW_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; } \
  __host__ __KW_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __host__ __KW_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

__KW_VECTORS(char, signed char)
__KW_VECTORS(uchar, unsigned char)
__KW_VECTORS(short, short)
__KW_VECTORS(ushort, unsigned short)
__KW_VECTORS(int, int)
__KW_VECTORS(uint, unsigned)
__KW_VECTORS(long, long)
__KW_VECTORS(ulong, unsigned long)
__KW_VECTORS(longlong, long long)
__KW_VECTORS(ulonglong, unsigned long long)
__KW_VECTORS(float, float)
__KW_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};
