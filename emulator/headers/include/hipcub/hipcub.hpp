// hipCUB's reductions. They keep the documented contracts: only the first thread gets a reduction,
// and storage needs a barrier before its reuse.
#pragma once

#include "../hip/hip_cooperative_groups.h"

namespace hipcub {

// clang-format off
#define __KW_CUB_OP(name, result)  \
  struct name {                    \
    template <class _A, class _B>  \
    __KW_INLINE auto operator()(_A a, _B b) const { return result; } \
  };
// clang-format on
__KW_CUB_OP(Sum, a + b)
__KW_CUB_OP(Max, b > a ? b : a)
__KW_CUB_OP(Min, b < a ? b : a)
__KW_CUB_OP(ArgMax, b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a)
__KW_CUB_OP(ArgMin, b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a)

template <class _Key, class _Value>
struct KeyValuePair {
  KeyValuePair() = default;
  __KW_INLINE KeyValuePair(_Key key, _Value value) : key(key), value(value) {}
  _Key key;
  _Value value;
};

enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};

using __Lanes = cooperative_groups::coalesced_group;
__KW_INLINE int __rank() { return cooperative_groups::thread_block::thread_rank(); }
__KW_INLINE __Lanes __lanes(int first, int count) { return ~0ull >> (64 - count) << first; }

template <class _T, class _Op>
__KW_INLINE _T __reduce(__Lanes lanes, _T value, _Op op, int valid) {
  for (unsigned delta = 1; delta < lanes.size(); delta *= 2) {
    const _T later = lanes.shfl_down(value, delta);
    const int other = lanes.thread_rank() + delta;
    if (other < valid && other < lanes.size()) value = op(value, later);
  }
  return value;
}

template <class _T, int __width = warpSize, int = 0>
struct WarpReduce {
  struct TempStorage {};
  __KW_INLINE WarpReduce(TempStorage&) {}
  template <class _Op>
  __KW_INLINE _T Reduce(_T value, _Op op, int valid = __width) {
    const int first = (__width & (__width - 1)) == 0 ? __rank() % warpSize & -__width : 0;
    return __reduce(__lanes(first, __width), value, op, valid);
  }
  __KW_INLINE _T Sum(_T value, int valid = __width) { return Reduce(value, hipcub::Sum(), valid); }
};

template <class _T, int __x, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int __y = 1,
          int __z = 1, int = 0>
struct BlockReduce {
  static constexpr int __threads = __x * __y * __z;
  struct alignas(_T) TempStorage {
    char __bytes[(__threads + warpSize - 1) / warpSize * sizeof(_T)];
  };
  _T* __of_warps;

  __KW_INLINE BlockReduce(TempStorage& storage) : __of_warps((_T*)&storage) {}
  __KW_INLINE BlockReduce() {
    __shared__ TempStorage storage;
    __of_warps = (_T*)&storage;
  }

  template <class _Op>
  __KW_INLINE _T Reduce(_T value, _Op op, int valid = __threads) {
    const int own = __rank() & -warpSize;
    value = __reduce(__lanes(0, min(warpSize, __threads - own)), value, op, valid - own);
    if (__rank() % warpSize == 0) __of_warps[__rank() / warpSize] = value;
    __syncthreads();
    for (int first = warpSize; __rank() == 0 && first < min(valid, __threads); first += warpSize) {
      value = op(value, __of_warps[first / warpSize]);
    }
    return value;
  }
  template <int __count, class _Op>
  __KW_INLINE _T Reduce(_T (&values)[__count], _Op op) {
    _T value = values[0];
    for (int i = 1; i < __count; ++i) value = op(value, values[i]);
    return Reduce(value, op);
  }
  __KW_INLINE _T Sum(_T value, int valid = __threads) {
    return Reduce(value, hipcub::Sum(), valid);
  }
  template <int __count>
  __KW_INLINE _T Sum(_T (&values)[__count]) {
    return Reduce(values, hipcub::Sum());
  }
};

}  // namespace hipcub
