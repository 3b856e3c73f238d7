template <class Narrow>
__device__ __forceinline__ float kw_round_to(float value) {
  return Narrow::decode(Narrow::encode(0.0f, value), 1);
}
