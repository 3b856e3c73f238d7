// Word i of a pattern is first + i * step. These are not generated, as the kernels they check are.

extern "C" __global__ void kw_fill_pattern(unsigned* words, unsigned long long count,
                                           unsigned first, unsigned step) {
  const unsigned long long threads = (unsigned long long)gridDim.x * blockDim.x;
  for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
    words[i] = first + (unsigned)i * step;
  }
}

// Counts the wrong words in tally[0], and leaves the complement of the first one's index in
// tally[1].
extern "C" __global__ void kw_check_pattern(const unsigned* words, unsigned long long count,
                                            unsigned first, unsigned step,
                                            unsigned long long* tally) {
  const unsigned long long threads = (unsigned long long)gridDim.x * blockDim.x;
  unsigned long long wrong = 0;
  unsigned long long first_wrong = 0;
  for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
    if (words[i] != first + (unsigned)i * step && wrong++ == 0) first_wrong = i;
  }
  if (wrong == 0) return;
  atomicAdd(&tally[0], wrong);
  atomicMax(&tally[1], ~first_wrong);
}
