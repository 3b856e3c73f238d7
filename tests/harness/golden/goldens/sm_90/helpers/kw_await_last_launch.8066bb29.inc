__device__ __forceinline__ void kw_await_last_launch() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}
