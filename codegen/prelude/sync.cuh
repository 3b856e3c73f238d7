// How lanes, blocks and launches exchange values.

//@ kw_shuffle_word cuda
__device__ __forceinline__ unsigned kw_shuffle_word(unsigned word, int lane_bit) {
  return __shfl_xor_sync(0xffffffffu, word, lane_bit);
}

//@ kw_shuffle_word hip
__device__ __forceinline__ unsigned kw_shuffle_word(unsigned word, int lane_bit) {
  return __shfl_xor(word, lane_bit);
}

//@ kw_shuffle
// From the lane whose number differs in these bits.
template <class T>
__device__ __forceinline__ T kw_shuffle(T value, int lane_bits) {
  unsigned words[sizeof(T) / 4];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned i = 0; i < sizeof(T) / 4; ++i) words[i] = kw_shuffle_word(words[i], lane_bits);
  memcpy(&value, words, sizeof(T));
  return value;
}

//@ kw_merge_lanes
// Merges the states of the lanes whose numbers differ only in the bits from First up to End.
// Merging is symmetric, so they all end with the same bits.
template <int First, int End, class State>
__device__ __forceinline__ State kw_merge_lanes(State state) {
#pragma unroll
  for (int lane_bit = First; lane_bit < End; lane_bit *= 2) {
    unsigned words[sizeof(State) / 4];
    memcpy(words, &state, sizeof(State));
#pragma unroll
    for (unsigned i = 0; i < sizeof(State) / 4; ++i) words[i] = kw_shuffle_word(words[i], lane_bit);
    State other;
    memcpy(&other, words, sizeof(State));
    state.merge(other);
  }
  return state;
}

//@ kw_publish hip
// Every thread calls it before the barrier that precedes `kw_is_last_to_arrive`. On AMD's GPUs a
// barrier does not wait for stores to reach L2, and a fence waits only for its own wave's.
__device__ __forceinline__ void kw_publish() { __threadfence(); }

//@ kw_is_last_to_arrive
// One thread calls it for its block, between two barriers. The last block then sees what the
// others wrote before the first, and the counter is zero again.
__device__ __forceinline__ bool kw_is_last_to_arrive(unsigned* counter, unsigned blocks) {
  __threadfence();
  const bool is_last = atomicInc(counter, blocks - 1) == blocks - 1;
  __threadfence();
  return is_last;
}

//@ kw_cluster_announce cuda
__device__ __forceinline__ void kw_cluster_announce() {
  asm volatile("barrier.cluster.arrive.relaxed;");
}

//@ kw_cluster_await cuda
__device__ __forceinline__ void kw_cluster_await() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

//@ kw_cluster_sync cuda
__device__ __forceinline__ void kw_cluster_sync() {
  asm volatile("barrier.cluster.arrive;" ::: "memory");
  kw_cluster_await();
}

//@ kw_send cuda
// Writes to the same place in the shared memory of another block of the cluster.
template <class T>
__device__ __forceinline__ void kw_send(T* place, int block, const T& value) {
  T* remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(place), "r"(block));
  *remote = value;
}

//@ kw_release_next_launch cuda
__device__ __forceinline__ void kw_release_next_launch() {
  asm volatile("griddepcontrol.launch_dependents;");
}

//@ kw_await_last_launch cuda
__device__ __forceinline__ void kw_await_last_launch() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}
