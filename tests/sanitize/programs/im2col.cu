// Copies through im2col tensor maps, and prints a digest of each result, for comparison with a GPU.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <vector>

constexpr int kWords = 4096;

struct Copy {
  int axes;
  cuuint64_t extents[5];
  int lower[3], upper[3];
  unsigned channels, pixels;
  cuuint32_t steps[5];
  int corner[5];
  unsigned short offsets[3];
  CUtensorMapSwizzle swizzle;
  bool stores;
};

__global__ void move(const __grid_constant__ CUtensorMap map, Copy c, unsigned* out) {
  __shared__ alignas(1024) unsigned words[kWords];
  __shared__ std::uint64_t barrier;
  const unsigned tile = __cvta_generic_to_shared(words), full = __cvta_generic_to_shared(&barrier);
  for (int i = 0; i < kWords; ++i) words[i] = ~i;
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(full) : "memory");
#define RUN(text)                                                                          \
  asm volatile(text ::"r"(tile), "l"(&map), "r"(full), "r"(c.corner[0]), "r"(c.corner[1]), \
               "r"(c.corner[2]), "r"(c.corner[3]), "r"(c.corner[4]), "h"(c.offsets[0]),    \
               "h"(c.offsets[1]), "h"(c.offsets[2]), "r"(4 * c.channels * c.pixels)        \
               : "memory")
#define LOAD(axes, corner, offsets)                                                               \
  RUN("mbarrier.arrive.expect_tx.shared.b64 _, [%2], %11; cp.async.bulk.tensor." axes             \
      ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], [%1, {" corner           \
      "}], [%2], {" offsets                                                                       \
      "}; { .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%2], 0; @!p bra again; " \
      "}")
  if (c.stores) {
    RUN("cp.async.bulk.tensor.4d.global.shared::cta.im2col_no_offs.bulk_group "
        "[%1, {%3, %4, %5, %6}], [%0]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
    return;
  }
  if (c.axes == 3) LOAD("3d", "%3, %4, %5", "%8");
  if (c.axes == 4) LOAD("4d", "%3, %4, %5, %6", "%8, %9");
  if (c.axes == 5) LOAD("5d", "%3, %4, %5, %6, %7", "%8, %9, %10");
  for (int i = 0; i < kWords; ++i) out[i] = words[i];
}

// With any argument, it prints the first word of each row too.
int main(int count, char**) {
  constexpr auto kPlain = CU_TENSOR_MAP_SWIZZLE_NONE;
  constexpr auto kSwizzled = CU_TENSOR_MAP_SWIZZLE_64B;
  const Copy copies[] = {
      {3, {8, 9, 4}, {-1}, {-1}, 8, 20, {1, 1, 1}, {0, 3, 0}, {2}, kPlain},
      {3, {12, 9, 4}, {-2}, {1}, 8, 32, {1, 2, 1}, {8, -2, 1}, {1}, kPlain},
      {4, {8, 7, 5, 3}, {-1, -2}, {-1, 0}, 8, 64, {1, 1, 1, 1}, {0, 4, 1, 0}, {0, 2}, kPlain},
      {4, {16, 7, 5, 3}, {0, -1}, {-2, -1}, 16, 96, {1, 1, 1, 1}, {0, 0, -1, 1}, {2, 1}, kSwizzled},
      {4, {8, 8, 7, 4}, {-1, -1}, {-1, -2}, 4, 40, {1, 2, 3, 1}, {4, 3, 2, 0}, {1, 1}, kPlain},
      {4, {8, 8, 7, 4}, {-1, -1}, {-1, -2}, 4, 40, {1, 3, 2, 1}, {4, 0, 0, 0}, {0, 1}, kPlain},
      {4, {8, 4, 3, 6}, {0, 0}, {0, 0}, 8, 40, {1, 1, 1, 2}, {0, 1, 1, 0}, {0, 0}, kPlain},
      {5,
       {4, 5, 4, 3, 3},
       {-1, 0, -1},
       {0, -1, -1},
       4,
       100,
       {1, 1, 1, 2, 1},
       {0, 2, 1, -1, 0},
       {1, 0, 2},
       kPlain},
      {4, {8, 7, 5, 3}, {0, 0}, {0, 0}, 8, 64, {1, 1, 1, 1}, {0, 4, 2, 1}, {}, kPlain, true},
      {4, {16, 7, 5, 3}, {0, 0}, {-1, -2}, 16, 32, {1, 1, 1, 1}, {0, 1, 1, 0}, {}, kSwizzled, true},
      // The driver refuses these.
      {4, {8, 7, 5, 3}, {-129, 0}, {0, 0}, 8, 64, {1, 1, 1, 1}},
      {4, {8, 7, 5, 3}, {0, 0}, {0, 0}, 8, 1025, {1, 1, 1, 1}},
      {4, {8, 7, 5, 3}, {4, 0}, {-3, 0}, 8, 64, {1, 1, 1, 1}},
      {2, {8, 7}, {0}, {0}, 8, 64, {1, 1}}};
  unsigned *tensor = nullptr, *out = nullptr;
  cudaMalloc(&tensor, 4 * kWords);
  cudaMalloc(&out, 4 * kWords);
  for (const Copy& c : copies) {
    std::vector<unsigned> words(kWords);
    for (int i = 0; i < kWords; ++i) words[i] = i + 1;
    cudaMemcpy(tensor, words.data(), 4 * kWords, cudaMemcpyHostToDevice);
    cuuint64_t strides[4] = {4 * c.extents[0]};
    for (int axis = 1; axis < 4; ++axis) strides[axis] = strides[axis - 1] * c.extents[axis];
    alignas(64) CUtensorMap map;
    const CUresult status = cuTensorMapEncodeIm2col(
        &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, c.axes, tensor, c.extents, strides, c.lower, c.upper,
        c.channels, c.pixels, c.steps, CU_TENSOR_MAP_INTERLEAVE_NONE, c.swizzle,
        CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status != CUDA_SUCCESS) {
      std::printf("refused with %d\n", status);
      continue;
    }
    move<<<1, 1>>>(map, c, out);
    const cudaError_t error =
        cudaMemcpy(words.data(), c.stores ? tensor : out, 4 * kWords, cudaMemcpyDeviceToHost);
    unsigned digest = 0;
    for (const unsigned word : words) digest = digest * 0x01000193 + word;
    std::printf("%08x %s\n", digest, cudaGetErrorName(error));
    for (int i = 0; count > 1 && i < kWords; i += c.channels) std::printf("%d ", words[i]);
  }
  cudaFree(tensor);
  cudaFree(out);
}
