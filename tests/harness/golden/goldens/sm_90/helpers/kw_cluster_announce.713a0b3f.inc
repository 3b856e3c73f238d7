__device__ __forceinline__ void kw_cluster_announce() {
  asm volatile("barrier.cluster.arrive.relaxed;");
}
