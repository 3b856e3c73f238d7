// What is special to AMD's GPUs.
#pragma once

#define __HIP_PLATFORM_HCC__ 1
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 3

// The masks of the emulator's own headers, which name a group whether or not it is whole.
struct __kw_group_mask {
  __kw_lane_mask lanes;
};
#define __KW_GROUP(mask) (__kw_group_mask{mask})
__KW_INLINE __kw_lane_mask __kw_checked(__kw_group_mask group) { return group.lanes; }
// A user's mask must be the active lanes that give it.
template <class _Mask>
__KW_INLINE __kw_lane_mask __kw_checked(_Mask mask) {
  static_assert(sizeof(_Mask) == 8, "on HIP, the mask of a warp function has 64 bits");
  const __kw_lane_mask lanes = mask & ~0ull >> (64 - warpSize);
  __kw_warp(__kw_thread(), __kw::WarpOp::ballot, __kw::Lanes::matched, lanes, 0, 0);
  return lanes;
}
#define __KW_MASKED_SHUFFLE(name)                                                   \
  template <class _Mask, class _T>                                                  \
  __KW_INLINE auto name##_sync(_Mask mask, _T value, int n, int width = warpSize) { \
    __kw_checked(mask);                                                             \
    return name(value, n, width);                                                   \
  }
__KW_MASKED_SHUFFLE(__shfl)
__KW_MASKED_SHUFFLE(__shfl_up)
__KW_MASKED_SHUFFLE(__shfl_down)
__KW_MASKED_SHUFFLE(__shfl_xor)
template <class _Mask>
__KW_INLINE __kw_lane_mask __ballot_sync(_Mask mask, int vote) {
  return __kw_checked(mask) & __ballot(vote);
}
template <class _Mask>
__KW_INLINE int __any_sync(_Mask mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}
template <class _Mask>
__KW_INLINE int __all_sync(_Mask mask, int vote) {
  return __ballot_sync(mask, !vote) == 0;
}
#define __KW_SYNC_GROUP(mask) __kw_sync_wave()
#define __ballot64 __ballot
#define __match_any(value) __match_any_sync(__activemask(), value)
#define __match_all(value, all) __match_all_sync(__activemask(), value, all)
__KW_INLINE __kw_lane_mask __lanemask_lt() { return (1ull << __lane_id()) - 1; }

#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd
#define atomicAddNoRet atomicAdd

#define __builtin_amdgcn_readlane(value, lane) __shfl(value, lane)
#define __builtin_amdgcn_readfirstlane(value) __shfl(value, __builtin_ctzll(__activemask()))
#define __builtin_amdgcn_ds_bpermute(address, value) __shfl((int)(value), (address) >> 2)
#define __builtin_amdgcn_mbcnt_lo(mask, base) (__popc((mask) & (unsigned)__lanemask_lt()) + (base))
#define __builtin_amdgcn_mbcnt_hi(mask, base) \
  (__popc((mask) & (unsigned)(__lanemask_lt() >> 32)) + (base))
#define __builtin_amdgcn_ballot_w64(vote) __ballot(vote)
#define __builtin_amdgcn_wavefrontsize() warpSize
#define __builtin_amdgcn_workitem_id_x() threadIdx.x
#define __builtin_amdgcn_workgroup_id_x() blockIdx.x
#define __builtin_amdgcn_rcpf(x) __KW_APPROXIMATE(rcp, x)
#define __builtin_amdgcn_rsqf(x) __KW_APPROXIMATE(rsqrt, x)
#define __builtin_amdgcn_sqrtf(x) __KW_APPROXIMATE(sqrt, x)
#define __builtin_amdgcn_exp2f(x) __KW_APPROXIMATE(ex2, x)
#define __builtin_amdgcn_logf(x) __KW_APPROXIMATE(lg2, x)
#define __builtin_amdgcn_s_sleep(cycles) ((void)0)
#define __builtin_amdgcn_sched_barrier(mask) ((void)0)

__KW_INLINE unsigned __bitextract_u32(unsigned word, unsigned first, unsigned count) {
  return word >> (first & 31) & ((1u << (count & 31)) - 1);
}

// Not defined, so that the emulator names it as what it lacks.
__device__ int this_pattern_of_lanes();

// A lane's source under a data-parallel primitive, or -1. Rows are 16 lanes.
__KW_INLINE int __kw_dpp_source(int lane, int pattern) {
  const int row = lane & -16, at = lane & 15, n = pattern & 15;
  if (pattern < 0x100) return (lane & -4) + (pattern >> lane % 4 * 2 & 3);
  if (pattern < 0x110) return at + n < 16 ? lane + n : -1;
  if (pattern < 0x120) return at >= n ? lane - n : -1;
  if (pattern < 0x130) return row + ((at - n) & 15);
  if (pattern == 0x130) return lane + 1 < warpSize ? lane + 1 : -1;
  if (pattern == 0x134) return (lane + 1) % warpSize;
  if (pattern == 0x138) return lane - 1;
  if (pattern == 0x13c) return (lane + warpSize - 1) % warpSize;
  if (pattern == 0x140) return lane ^ 15;
  if (pattern == 0x141) return lane ^ 7;
  if (pattern == 0x142) return row - 1;
  if (pattern == 0x143) return lane >= 32 ? 31 : -1;
  return pattern < 0x160 ? row + n : lane ^ n;
}

template <class _T>
__KW_INLINE _T __kw_from_lane(_T value, int source, _T otherwise) {
  const __kw_lane_mask active = __activemask();
  const bool present = source >= 0 && (active >> source & 1) != 0;
  const _T theirs = __shfl(value, present ? source : __lane_id());
  return present ? theirs : otherwise;
}

template <class _T>
__KW_INLINE _T __kw_dpp(typename __kw_same<_T>::type old, _T value, int pattern, int rows,
                        int banks, bool zero) {
  const int lane = __lane_id();
  const _T moved = __kw_from_lane<_T>(value, __kw_dpp_source(lane, pattern), zero ? 0 : old);
  return (rows >> lane / 16 & banks >> lane % 16 / 4 & 1) != 0 ? moved : old;
}
#define __builtin_amdgcn_update_dpp __kw_dpp
#define __builtin_amdgcn_mov_dpp(value, ...) __kw_dpp(0, (int)(value), __VA_ARGS__)

template <int __pattern>
__KW_INLINE int __kw_swizzle(int value) {
  if constexpr (__pattern >= 0xc000) return this_pattern_of_lanes();
  const int lane = __lane_id();
  const int masked = ((lane & __pattern | __pattern >> 5) ^ __pattern >> 10) & 31;
  return __kw_from_lane(
      value, __pattern >> 15 ? __kw_dpp_source(lane, __pattern & 0xff) : (lane & 32) + masked, 0);
}
#define __builtin_amdgcn_ds_swizzle(value, pattern) __kw_swizzle<(pattern)>(value)

// HIP's vectors have arithmetic. Templates, so that operators that the source defines come first.
#define __KW_LANE_OF(name, _T)        \
  __device__ _T __kw_lane(name##2 *); \
  __device__ _T __kw_lane(name##3 *); \
  __device__ _T __kw_lane(name##4 *);
__KW_LANE_OF(float, float)
__KW_LANE_OF(double, double)
__KW_LANE_OF(int, int)
__KW_LANE_OF(uint, unsigned)
template <class _V>
using __kw_lane_of = decltype(__kw_lane((_V*)nullptr));
#define __KW_VECTOR_OPERATOR(op)                                                             \
  template <class _V, class _T = __kw_lane_of<_V>>                                           \
  __KW_INLINE _V operator op(_V a, _V b) {                                                   \
    for (unsigned i = 0; i < sizeof(_V) / sizeof(_T); ++i) ((_T*)&a)[i] op## = ((_T*)&b)[i]; \
    return a;                                                                                \
  }                                                                                          \
  template <class _V>                                                                        \
  __KW_INLINE _V operator op(_V a, __kw_lane_of<_V> b) {                                     \
    return a op __kw_splat<_V>(b);                                                           \
  }                                                                                          \
  template <class _V>                                                                        \
  __KW_INLINE _V operator op(__kw_lane_of<_V> a, _V b) {                                     \
    return __kw_splat<_V>(a) op b;                                                           \
  }                                                                                          \
  template <class _V, class _U, class = __kw_lane_of<_V>>                                    \
  __KW_INLINE _V& operator op##=(_V & a, _U b) {                                             \
    return a = a op b;                                                                       \
  }
template <class _V, class _T>
__KW_INLINE _V __kw_splat(_T value) {
  _V all;
  for (unsigned i = 0; i < sizeof(_V) / sizeof(_T); ++i) ((_T*)&all)[i] = value;
  return all;
}
__KW_VECTOR_OPERATOR(+)
__KW_VECTOR_OPERATOR(-)
__KW_VECTOR_OPERATOR(*)
__KW_VECTOR_OPERATOR(/)
