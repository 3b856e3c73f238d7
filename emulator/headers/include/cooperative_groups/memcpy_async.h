// A group's copy. As on the hardware, only whole words from global to shared memory are late.
#pragma once

#include "../cooperative_groups.h"
#include "../cuda_pipeline_primitives.h"

namespace cooperative_groups {

template <class _Group, class _T>
__KW_INLINE void memcpy_async(const _Group& group, _T* to, const _T* from, size_t bytes) {
  const bool late =
      __isShared(to) && !__isShared(from) && ((size_t)to | (size_t)from | bytes) % 4 == 0;
  const size_t step = late ? 4 : 1;
  for (size_t at = group.thread_rank() * step; at < bytes; at += group.size() * step) {
    if (late) {
      __pipeline_memcpy_async((char*)to + at, (const char*)from + at, 4);
    } else {
      ((char*)to)[at] = ((const char*)from)[at];
    }
  }
  __pipeline_commit();
}
template <class _Group, class _T>
__KW_INLINE void memcpy_async(const _Group& group, _T* to, size_t room, const _T* from,
                              size_t count) {
  memcpy_async(group, to, from, min(room, count) * sizeof(_T));
}

template <unsigned __left, class _Group>
__KW_INLINE void wait_prior(const _Group& group) {
  __pipeline_wait_prior(__left);
  group.sync();
}
template <class _Group>
__KW_INLINE void wait(const _Group& group) {
  wait_prior<0>(group);
}

}  // namespace cooperative_groups
