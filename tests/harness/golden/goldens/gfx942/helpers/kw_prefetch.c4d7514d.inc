// AMD's GPUs have no such hint.
__device__ __forceinline__ void kw_prefetch(const void*) {}
