// Reductions of tiles, and scans within a warp.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __KW_FUNCTOR(name, result)                                 \
  template <class _T>                                              \
  struct name {                                                    \
    __KW_INLINE _T operator()(_T a, _T b) const { return result; } \
  };
__KW_FUNCTOR(plus, a + b)
__KW_FUNCTOR(less, b < a ? b : a)
__KW_FUNCTOR(greater, a < b ? b : a)
__KW_FUNCTOR(bit_and, (a & b))
__KW_FUNCTOR(bit_or, a | b)
__KW_FUNCTOR(bit_xor, a ^ b)

template <class _Group, class _T, class _Op = plus<_T>>
__KW_INLINE auto inclusive_scan(const _Group& group, _T value, _Op op = {}) {
  decltype(op(value, value)) result = value;
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const auto before = group.shfl_up(result, delta);
    if (group.thread_rank() >= delta) result = op(result, before);
  }
  return result;
}

template <class _Group, class _T, class _Op = plus<_T>>
__KW_INLINE auto exclusive_scan(const _Group& group, _T value, _Op op = {}) {
  auto before = group.shfl_up(inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? decltype(before){} : before;
}

template <unsigned __size, class _Parent, class _T, class _Op>
__KW_INLINE auto reduce(const thread_block_tile<__size, _Parent>& tile, _T value, _Op op) {
  decltype(op(value, value)) result = value;
  if constexpr (__size > warpSize) {
    const auto of_warp = reduce(tiled_partition<warpSize>(tile), result, op);
    result = tile.shfl(of_warp, 0);
    for (unsigned first = warpSize; first < __size; first += warpSize)
      result = op(result, tile.shfl(of_warp, first));
  } else {
    for (unsigned bits = __size / 2; bits != 0; bits /= 2)
      result = op(result, tile.shfl_xor(result, bits));
  }
  return result;
}

template <class _T, class _Op>
__KW_INLINE auto reduce(const coalesced_group& group, _T value, _Op op) {
  return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

}  // namespace cooperative_groups
