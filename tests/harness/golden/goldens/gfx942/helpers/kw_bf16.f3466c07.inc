struct kw_bf16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __uint_as_float(at == 0 ? word << 16 : word & 0xffff0000u);
  }
  __device__ static unsigned encode(float value) {
    const unsigned wide = __float_as_uint(value);
    return value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 16;
  }
};
