// Every thread calls it before the barrier that precedes `kw_is_last_to_arrive`. On AMD's GPUs a
// barrier does not wait for stores to reach L2, and a fence waits only for its own wave's.
__device__ __forceinline__ void kw_publish() { __threadfence(); }
