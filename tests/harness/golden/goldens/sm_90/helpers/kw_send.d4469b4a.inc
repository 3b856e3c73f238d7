// Writes to the same place in the shared memory of another block of the cluster.
template <class T>
__device__ __forceinline__ void kw_send(T* place, int block, const T& value) {
  T* remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(place), "r"(block));
  *remote = value;
}
