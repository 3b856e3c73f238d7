__device__ __forceinline__ void kw_await_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}
