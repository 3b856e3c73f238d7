__device__ __forceinline__ unsigned kw_shuffle_word(unsigned word, int lane_bit) {
  return __shfl_xor(word, lane_bit);
}
