struct kw_f16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __builtin_bit_cast(_Float16, (unsigned short)(word >> 16 * at));
  }
  // The empty `asm` keeps the rounding apart from the arithmetic before it. LLVM would make a
  // product an fma with +0, which loses -0, and a quotient a reciprocal, which misrounds.
  __device__ static unsigned encode(float value) {
    asm("" : "+v"(value));
    return __builtin_bit_cast(unsigned short, (_Float16)value);
  }
  __device__ static unsigned encode(float low, float high) {
    return encode(low) | encode(high) << 16;
  }
};
