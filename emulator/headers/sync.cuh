// Barriers, shuffles and votes.
#pragma once

__KW_INLINE int __syncthreads_count(int predicate) {
  return __kw_barrier(__kw_thread(), predicate != 0);
}
__KW_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__KW_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
// A macro, because clang has a builtin of this name.
#define __syncthreads() ((void)__syncthreads_count(0))

#define __KW_LANES __kw::Lanes::converged
#define __KW_WARP_FUNCTION(name, ...) name(__VA_ARGS__)
#define __KW_MASK 0
using __kw_lane_mask = unsigned long long;
#define __KW_WARP(op, value, source) \
  __kw_warp(__kw_thread(), __kw::WarpOp::op, __KW_LANES, __KW_MASK, value, source)

// Small integers are promoted, as by the vendors' overloads. `first` starts the lane's segment.
#define __KW_SHUFFLE(name, source)                                                  \
  template <class T>                                                                \
  __KW_INLINE auto __KW_WARP_FUNCTION(name, T value, int n, int width = warpSize) { \
    const int lane = __kw_register(__kw::Register::lane);                           \
    const int first = lane & -width;                                                \
    return __kw_bits<decltype(+value)>(                                             \
        __KW_WARP(shuffle, __kw_bits<unsigned long long>(+value), source));         \
  }
__KW_SHUFFLE(__shfl, first + (n & (width - 1)))
__KW_SHUFFLE(__shfl_up, lane - n >= first ? lane - n : lane)
__KW_SHUFFLE(__shfl_down, lane + n < first + width ? lane + n : lane)
__KW_SHUFFLE(__shfl_xor, (lane ^ n) < first + width ? lane ^ n : lane)

__KW_INLINE __kw_lane_mask __KW_WARP_FUNCTION(__ballot, int predicate) {
  return __KW_WARP(ballot, predicate != 0, 0);
}
__KW_INLINE int __KW_WARP_FUNCTION(__any, int predicate) {
  return __KW_WARP(ballot, predicate != 0, 0) != 0;
}
__KW_INLINE int __KW_WARP_FUNCTION(__all, int predicate) {
  return __KW_WARP(ballot, !predicate, 0) == 0;
}
__KW_INLINE __kw_lane_mask __activemask() {
  return __kw_warp(__kw_thread(), __kw::WarpOp::ballot, __kw::Lanes::converged, 0, 1, 0);
}

extern "C" __device__ void __kw_bare_barrier(char* thread);
// hipRTC 6.3 has no __syncwarp.
__KW_INLINE void __kw_sync_wave() { __KW_WARP(sync, 0, 0); }
__KW_INLINE unsigned __lane_id() { return __kw_register(__kw::Register::lane); }
#define __builtin_amdgcn_wave_barrier() __kw_sync_wave()
#define __builtin_amdgcn_s_barrier() __kw_bare_barrier(__kw_thread())
