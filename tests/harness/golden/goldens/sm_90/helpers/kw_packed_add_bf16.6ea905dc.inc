template <class V>
__device__ __forceinline__ V kw_packed_add_bf16(V a, V b) {
#pragma unroll
  for (unsigned i = 0; i < sizeof(V) / 4; ++i) {
    asm("add.rn.bf16x2 %0, %1, %2;" : "=r"(a.word[i]) : "r"(a.word[i]), "r"(b.word[i]));
  }
  return a;
}
