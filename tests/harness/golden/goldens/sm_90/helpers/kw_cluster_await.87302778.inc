__device__ __forceinline__ void kw_cluster_await() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}
