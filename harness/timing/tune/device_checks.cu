typedef unsigned long long u64;

// Orders bits as their values: `flip` is applied where the top bit is clear, and `flip_negative`
// where it is set. A magnitude past `largest` is a NaN, and lies above every number.
template <class Bits>
__device__ Bits order_key(Bits bits, u64 flip, u64 flip_negative, u64 largest) {
  const Bits top = (Bits)((Bits)1 << (8 * sizeof(Bits) - 1));
  if ((Bits)(bits & (Bits)~top) > largest) return (Bits)~0ull;
  return (Bits)(bits ^ ((bits & top) ? flip_negative : flip));
}

// Adds to tally[0] a digest of `got`. With ranges, it also counts in tally[1] the elements outside
// theirs, and leaves in tally[2] the complement of the first one's index.
template <class Bits>
__device__ void check(const Bits* got, const Bits* low, const Bits* high, u64 count, u64 flip,
                      u64 flip_negative, u64 largest, u64* tally) {
  u64 digest = 0;
  u64 wrong = 0;
  u64 first = 0;
  const u64 threads = (u64)gridDim.x * blockDim.x;
  for (u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
    const Bits bits = got[i];
    const u64 mixed = (bits + (i + 1) * 0x9e3779b97f4a7c15ull) * 0xbf58476d1ce4e5b9ull;
    digest += (mixed ^ (mixed >> 29)) * 0x94d049bb133111ebull;
    if (low == nullptr) continue;
    const Bits key = order_key(bits, flip, flip_negative, largest);
    const Bits least = order_key(low[i], flip, flip_negative, largest);
    const Bits most = order_key(high[i], flip, flip_negative, largest);
    if (key < least || key > most) {
      if (wrong++ == 0) first = i;
    }
  }
  atomicAdd(&tally[0], digest);
  if (wrong == 0) return;
  atomicAdd(&tally[1], wrong);
  atomicMax(&tally[2], ~first);
}

#define KW_CHECK(name, Bits)                                                                     \
  extern "C" __global__ void name(const Bits* got, const Bits* low, const Bits* high, u64 count, \
                                  u64 flip, u64 flip_negative, u64 largest, u64* tally) {        \
    check(got, low, high, count, flip, flip_negative, largest, tally);                           \
  }

KW_CHECK(kw_check_1, unsigned char)
KW_CHECK(kw_check_2, unsigned short)
KW_CHECK(kw_check_4, unsigned int)
KW_CHECK(kw_check_8, u64)
