// The copies are ordinary loads and stores here.
__device__ __forceinline__ void kw_await_copies() {}
