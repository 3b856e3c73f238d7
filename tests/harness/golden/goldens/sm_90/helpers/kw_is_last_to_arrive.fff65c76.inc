// One thread calls it for its block, between two barriers. The last block then sees what the
// others wrote before the first, and the counter is zero again.
__device__ __forceinline__ bool kw_is_last_to_arrive(unsigned* counter, unsigned blocks) {
  __threadfence();
  const bool is_last = atomicInc(counter, blocks - 1) == blocks - 1;
  __threadfence();
  return is_last;
}
