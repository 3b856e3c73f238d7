template <int N, class T>
__device__ __forceinline__ void kw_copy(void* to, const T* from) {
  *static_cast<kw_vector<T, N>*>(to) = kw_load<N>(from);
}
