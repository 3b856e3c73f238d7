struct kw_bf16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    return __uint_as_float(at == 0 ? word << 16 : word & 0xffff0000u);
  }
  __device__ static unsigned encode(float low, float high) {
    unsigned word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
  }
};
