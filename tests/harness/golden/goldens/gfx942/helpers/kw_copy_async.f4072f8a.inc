template <int N, class T>
__device__ __forceinline__ void kw_copy_async(void* to, const T* from) {
  kw_copy<N>(to, from);
}
