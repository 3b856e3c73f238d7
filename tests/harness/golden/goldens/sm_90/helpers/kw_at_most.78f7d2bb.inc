template <class T>
__device__ __forceinline__ T kw_at_most(T a, T limit) {
  return a < limit ? a : limit;
}
