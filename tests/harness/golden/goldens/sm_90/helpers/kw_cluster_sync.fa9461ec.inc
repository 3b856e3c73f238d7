__device__ __forceinline__ void kw_cluster_sync() {
  asm volatile("barrier.cluster.arrive;" ::: "memory");
  kw_cluster_await();
}
