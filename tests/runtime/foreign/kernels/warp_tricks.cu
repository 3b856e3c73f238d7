// Each output is an integer function of a row of 32, by way of intrinsics or inline PTX.
#include <cstdint>

extern "C" __global__ void warp_tricks(const int32_t* x, int* least, int* total, int* equal,
                                       int* low_bytes, unsigned* spliced) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  const int value = x[i];
  int row_least;
  asm volatile("redux.sync.min.s32 %0, %1, 0xffffffff;" : "=r"(row_least) : "r"(value));
  const int row_total = __reduce_add_sync(0xffffffff, value);
  const unsigned peers = __match_any_sync(0xffffffff, value & 3);
  if (threadIdx.x == 0) {
    least[blockIdx.x] = row_least;
    total[blockIdx.x] = row_total;
    equal[blockIdx.x] = __popc(peers);
  }
  int dot;
  asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(dot) : "r"(value), "r"(0xff), "r"(0));
  low_bytes[i] = __dp4a(value, 2, dot);
  unsigned top;
  asm("bfind.u32 %0, %1;" : "=r"(top) : "r"(0x1ff));
  asm("bfi.b32 %0, %1, %2, %3, 4;" : "=r"(spliced[i]) : "r"(0xf5), "r"(value), "r"(top));
}
