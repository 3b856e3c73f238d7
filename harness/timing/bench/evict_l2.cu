// Fills L2 with clean lines. A memset would leave dirty ones for the timed kernel to write back.
extern "C" __global__ void kw_evict_l2(const int4* ballast, long long count, int* sink) {
  int mixed = 0;
  const long long threads = (long long)gridDim.z * blockDim.x;
  for (long long i = (long long)blockIdx.z * blockDim.x + threadIdx.x; i < count; i += threads) {
    const int4 v = ballast[i];
    mixed ^= v.x ^ v.y ^ v.z ^ v.w;
  }
  // Never true of zeros, but the compiler must keep the loads.
  if (mixed != 0) *sink = mixed;
}
