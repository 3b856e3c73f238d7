struct kw_f16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __builtin_bit_cast(_Float16, (unsigned short)(word >> 16 * at));
  }
  __device__ static unsigned encode(float low, float high) {
    return __builtin_bit_cast(unsigned short, (_Float16)low) |
           (unsigned)__builtin_bit_cast(unsigned short, (_Float16)high) << 16;
  }
};
