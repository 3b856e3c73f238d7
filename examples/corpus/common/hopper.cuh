// Hopper's asynchronous instructions, one function each.
#pragma once

using Barrier = unsigned long long;

inline __device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

inline __device__ void init(Barrier& barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&barrier)), "r"(arrivals)
               : "memory");
}

inline __device__ void arrive(Barrier& barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&barrier)) : "memory");
}

inline __device__ void arrive_expecting(Barrier& barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)),
               "r"(bytes)
               : "memory");
}

inline __device__ void wait(Barrier& barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
      "@!done bra again; }" ::"r"(shared_address(&barrier)),
      "r"(parity)
      : "memory");
}

inline __device__ void bulk_load(void* to, const void* from, unsigned bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&barrier))
      : "memory");
}

inline __device__ void bulk_store(void* to, const void* from, unsigned bytes) {
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::
          "l"(to),
      "r"(shared_address(from)), "r"(bytes)
      : "memory");
}

inline __device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

inline __device__ void proxy_fence() { asm volatile("fence.proxy.async;" ::: "memory"); }

// Lines of 16 halves, in blocks of 8 lines by 8, as wgmma reads them with no swizzle.
template <int kLines>
struct alignas(128) Tile {
  unsigned short halves[kLines / 8][2][8][8];

  __device__ void fill(const unsigned short* from, int line_stride) {
    for (int i = threadIdx.x; i < kLines * 16; i += blockDim.x) {
      halves[i / 128][i / 8 % 2][i / 16 % 8][i % 8] = from[i / 16 * line_stride + i % 16];
    }
  }
  __device__ unsigned long long descriptor() const {
    return (shared_address(this) & 0x3ffff) >> 4 | 128ull >> 4 << 16 | 256ull >> 4 << 32;
  }
};

// Starts sums += a b^T.
inline __device__ void multiply(float (&sums)[4], const Tile<64>& a, const Tile<8>& b) {
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned;"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "l"(a.descriptor()), "l"(b.descriptor())
      : "memory");
}

template <int kGroupsLeft>
__device__ void wait_for_products(float (&sums)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned %4;"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "n"(kGroupsLeft)
               : "memory");
}

// To a matrix of 64 by 8.
inline __device__ void store_sums(float* to, const float (&sums)[4]) {
  const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
#pragma unroll
  for (int i = 0; i < 4; ++i) to[(row + i / 2 * 8) * 8 + threadIdx.x % 4 * 2 + i % 2] = sums[i];
}
