template <class T, int N>
__device__ __forceinline__ float kw_get_byte_as_float(const kw_vector<T, N>& vector, int i) {
  return kw_get(vector, i);
}
