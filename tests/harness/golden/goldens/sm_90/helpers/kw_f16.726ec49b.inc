struct kw_f16 {
  unsigned short bits;
  __device__ static float decode(unsigned word, int at) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)(word >> 16 * at)));
    return value;
  }
  __device__ static unsigned encode(float low, float high) {
    unsigned word;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
  }
};
