// Cooperative groups, over the barriers, shuffles and votes of the prelude.
#pragma once

namespace cooperative_groups {

// A whole block, or some lanes of one warp.
class thread_group {
 public:
  __KW_INLINE void sync() const { __mask == 0 ? __syncthreads() : __KW_SYNC_GROUP(__mask); }
  __KW_INLINE unsigned num_threads() const {
    return __mask == 0 ? blockDim.x * blockDim.y * blockDim.z : __popcll(__mask);
  }
  __KW_INLINE unsigned size() const { return num_threads(); }
  __KW_INLINE unsigned thread_rank() const {
    return __mask == 0 ? (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x
                       : __popcll(__mask & ((1ull << __lane()) - 1));
  }
  static __KW_INLINE unsigned __lane() { return __kw_register(__kw::Register::lane); }

  __kw_lane_mask __mask = 0;
};

class thread_block : public thread_group {
 public:
  static __KW_INLINE void sync() { __syncthreads(); }
  static __KW_INLINE unsigned num_threads() { return thread_group().num_threads(); }
  static __KW_INLINE unsigned size() { return num_threads(); }
  static __KW_INLINE unsigned thread_rank() { return thread_group().thread_rank(); }
  static __KW_INLINE dim3 group_index() { return blockIdx; }
  static __KW_INLINE dim3 thread_index() { return threadIdx; }
  static __KW_INLINE dim3 dim_threads() { return blockDim; }
  static __KW_INLINE dim3 group_dim() { return blockDim; }
};
__KW_INLINE thread_block this_thread_block() { return {}; }

class coalesced_group : public thread_group {
 public:
  __KW_INLINE coalesced_group(__kw_lane_mask mask, unsigned rank = 0, unsigned count = 1)
      : __rank(rank), __count(count) {
    __mask = mask;
  }
  __KW_INLINE void sync() const { __KW_SYNC_GROUP(__mask); }
  __KW_INLINE unsigned meta_group_rank() const { return __rank; }
  __KW_INLINE unsigned meta_group_size() const { return __count; }

  template <class _T>
  __KW_INLINE _T shfl(_T value, unsigned rank) const {
    __kw_lane_mask left = __mask;
    for (rank %= size(); rank != 0; --rank) left &= left - 1;
    return __from_lane(value, __builtin_ctzll(left));
  }
  template <class _T>
  __KW_INLINE _T shfl_down(_T value, unsigned delta) const {
    return shfl(value, thread_rank() + (thread_rank() + delta < size() ? delta : 0));
  }
  template <class _T>
  __KW_INLINE _T shfl_up(_T value, unsigned delta) const {
    return shfl(value, thread_rank() - (thread_rank() >= delta ? delta : 0));
  }
  __KW_INLINE int any(int vote) const { return __any_sync(__KW_GROUP(__mask), vote); }
  __KW_INLINE int all(int vote) const { return __all_sync(__KW_GROUP(__mask), vote); }
  __KW_INLINE __kw_lane_mask ballot(int vote) const {
    return __by_rank(__ballot_sync(__KW_GROUP(__mask), vote));
  }
  template <class _T>
  __KW_INLINE __kw_lane_mask match_any(_T value) const {
    return __by_rank(__match_any_sync(__mask, value));
  }
  template <class _T>
  __KW_INLINE __kw_lane_mask match_all(_T value, int& same) const {
    return __by_rank(__match_all_sync(__mask, value, &same));
  }

 protected:
  // A value of any size goes a word at a time.
  template <class _T>
  __KW_INLINE _T __from_lane(_T value, int lane) const {
    unsigned long long words[(sizeof(_T) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof(_T));
    if constexpr (sizeof(_T) <= 8) {
      words[0] = __shfl_sync(__KW_GROUP(__mask), words[0], lane);
    } else {
      for (auto& word : words) word = __shfl_sync(__KW_GROUP(__mask), word, lane);
    }
    __builtin_memcpy(&value, words, sizeof(_T));
    return value;
  }

 private:
  __KW_INLINE __kw_lane_mask __by_rank(__kw_lane_mask lanes) const {
    __kw_lane_mask ranks = 0;
    unsigned rank = 0;
    for (__kw_lane_mask left = __mask; left != 0; left &= left - 1, ++rank) {
      ranks |= (lanes >> __builtin_ctzll(left) & 1) << rank;
    }
    return ranks;
  }

  unsigned __rank, __count;
};
__KW_INLINE coalesced_group coalesced_threads() { return __activemask(); }

__KW_INLINE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  __kw_lane_mask mask = ~0ull >> (64 - size) << (thread_group::__lane() & -size);
  if (parent.__mask != 0) {
    mask = __match_any_sync(parent.__mask, parent.thread_rank() / size);
  }
  return {mask, parent.thread_rank() / size, (parent.size() + size - 1) / size};
}

template <unsigned __size, class _Parent = void>
class thread_block_tile : public coalesced_group {
 public:
  __KW_INLINE thread_block_tile(unsigned rank, unsigned count)
      : coalesced_group(~0ull >> (64 - __size) << (__lane() & -__size), rank, count) {}
  template <class _Other>
  __KW_INLINE thread_block_tile(const thread_block_tile<__size, _Other>& other)
      : coalesced_group(other) {}

  static __KW_INLINE constexpr unsigned num_threads() { return __size; }
  static __KW_INLINE constexpr unsigned size() { return __size; }
  static __KW_INLINE unsigned thread_rank() { return __lane() % __size; }

  template <class _T>
  __KW_INLINE _T shfl(_T value, unsigned rank) const {
    return __from_lane(value, (__lane() & -__size) + rank % __size);
  }
  template <class _T>
  __KW_INLINE _T shfl_down(_T value, unsigned delta) const {
    return __from_lane(value, __lane() + (thread_rank() + delta < __size ? delta : 0));
  }
  template <class _T>
  __KW_INLINE _T shfl_up(_T value, unsigned delta) const {
    return __from_lane(value, __lane() - (thread_rank() >= delta ? delta : 0));
  }
  template <class _T>
  __KW_INLINE _T shfl_xor(_T value, unsigned bits) const {
    return shfl(value, thread_rank() ^ bits);
  }
};

template <unsigned __size, class _Parent>
  requires(__size > warpSize)
class thread_block_tile<__size, _Parent> {
 public:
  __KW_INLINE thread_block_tile(unsigned rank, unsigned count) : __rank(rank), __count(count) {}
  template <class _Other>
  __KW_INLINE thread_block_tile(const thread_block_tile<__size, _Other>& other)
      : __rank(other.meta_group_rank()), __count(other.meta_group_size()) {}

  static __KW_INLINE constexpr unsigned num_threads() { return __size; }
  static __KW_INLINE constexpr unsigned size() { return __size; }
  static __KW_INLINE unsigned thread_rank() { return thread_block::thread_rank() % __size; }
  __KW_INLINE unsigned meta_group_rank() const { return __rank; }
  __KW_INLINE unsigned meta_group_size() const { return __count; }
  // Each tile has a barrier of its own, past the 16 that PTX can name.
  static __KW_INLINE void sync() {
    __kw_named_barrier(__kw_thread(), __size + __index(), __size, 1, 0);
  }

  template <class _T>
  static __KW_INLINE _T shfl(_T value, unsigned rank) {
    __shared__ alignas(_T) char of_tiles[1024 / __size][sizeof(_T)];
    if (thread_rank() == rank) *(_T*)of_tiles[__index()] = value;
    sync();
    value = *(_T*)of_tiles[__index()];
    sync();
    return value;
  }

 private:
  static __KW_INLINE unsigned __index() { return thread_block::thread_rank() / __size; }

  unsigned __rank, __count;
};

template <unsigned = 1024>
struct block_tile_memory {};
template <unsigned __size>
__KW_INLINE thread_block this_thread_block(block_tile_memory<__size>&) {
  return {};
}

template <unsigned __size, class _Parent>
__KW_INLINE thread_block_tile<__size, _Parent> tiled_partition(const _Parent& parent) {
  return {parent.thread_rank() / __size, (parent.size() + __size - 1) / __size};
}
__KW_INLINE thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

template <class _Label>
__KW_INLINE coalesced_group labeled_partition(const coalesced_group& parent, _Label label) {
  return __match_any_sync(parent.__mask, label);
}
__KW_INLINE coalesced_group binary_partition(const coalesced_group& parent, bool label) {
  return labeled_partition(parent, (int)label);
}

#define __KW_TRIPLE(name)                                                                \
  dim3(__kw_register(__kw::Register::name##_x), __kw_register(__kw::Register::name##_y), \
       __kw_register(__kw::Register::name##_z))

static __device__ unsigned __grid_arrivals, __grid_phase;

extern "C" __device__ unsigned __kw_is_cooperative(char* thread);

struct grid_group {
  using __count = unsigned long long;
  static __KW_INLINE bool is_valid() { return __kw_is_cooperative(__kw_thread()) != 0; }
  static __KW_INLINE void sync() {
    if (!is_valid()) __builtin_trap();
    __syncthreads();
    if (thread_block::thread_rank() == 0) {
      const unsigned phase = __atomic_load_n(&__grid_phase, __ATOMIC_RELAXED);
      __threadfence();
      if (atomicInc(&__grid_arrivals, num_blocks() - 1) == num_blocks() - 1) {
        __threadfence();
        atomicAdd(&__grid_phase, 1);
      }
      while (__atomic_load_n(&__grid_phase, __ATOMIC_ACQUIRE) == phase) {
      }
    }
    __syncthreads();
  }
  static __KW_INLINE __count num_blocks() { return (__count)gridDim.x * gridDim.y * gridDim.z; }
  static __KW_INLINE __count block_rank() {
    return ((__count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __KW_INLINE __count num_threads() { return num_blocks() * thread_block::size(); }
  static __KW_INLINE __count size() { return num_threads(); }
  static __KW_INLINE __count thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __KW_INLINE dim3 dim_blocks() { return gridDim; }
  static __KW_INLINE dim3 group_dim() { return gridDim; }
  static __KW_INLINE dim3 block_index() { return blockIdx; }
};
__KW_INLINE grid_group this_grid() { return {}; }

template <class _Group>
__KW_INLINE void sync(const _Group& group) {
  group.sync();
}
template <class _Group>
__KW_INLINE void synchronize(const _Group& group) {
  group.sync();
}
template <class _Group, class _Function, class... _Arguments>
__KW_INLINE void invoke_one(const _Group& group, _Function&& function, _Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(arguments...);
}

}  // namespace cooperative_groups
