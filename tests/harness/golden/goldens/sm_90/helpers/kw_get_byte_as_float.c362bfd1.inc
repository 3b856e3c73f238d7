// One permutation makes the byte the last of a float around 2^23, where floats are 1 apart. A
// signed byte is first moved up by 128, with the three others of its word.
template <class T, int N>
__device__ __forceinline__ float kw_get_byte_as_float(const kw_vector<T, N>& vector, int i) {
  constexpr bool is_signed = (T)-1 < (T)1;
  const unsigned word = vector.word[i / 4] ^ (is_signed ? 0x80808080u : 0);
  return __uint_as_float(__byte_perm(word, 0x4b000000u, 0x7650 + i % 4)) -
         (is_signed ? 8388736.0f : 8388608.0f);
}
