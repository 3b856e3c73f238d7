#include <cooperative_groups.h>

#include <cstdint>

struct View {
  const float* data;
  int length;
};

struct Problem {
  bool negate;
  View in;
  short repeats;
  float4 polynomial;
  float* out;
};

__global__ void horner(Problem p, float2 scale) {
  const int i = threadIdx.x;
  if (i >= p.in.length || p.repeats != -3) return;
  const float x = p.negate ? -p.in.data[i] : p.in.data[i];
  const float4 c = p.polynomial;
  p.out[i] = (((c.x * x + c.y) * x + c.z) * x + c.w) * scale.x + scale.y;
}

__global__ void add_pairs(const int* a, const int* b, int* sums) {
  sums[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

__global__ void mirror(int* x) {
  const int other = x[blockDim.x - 1 - threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = other;
}

__global__ void mirror_by_blocks(int* x) {
  const auto grid = cooperative_groups::this_grid();
  const int other = x[grid.size() - 1 - grid.thread_rank()];
  grid.sync();
  x[grid.thread_rank()] = other;
}

__global__ void increment(const int* x, int* y) {
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
  y[threadIdx.x] = x[threadIdx.x] + 1;
}

// Copies only if each pointer is an odd multiple of its alignment.
__global__ void copy_if_aligned(const int* x, int* y, unsigned x_bytes, unsigned y_bytes) {
  const bool exact = reinterpret_cast<uintptr_t>(x) % (2 * x_bytes) == x_bytes &&
                     reinterpret_cast<uintptr_t>(y) % (2 * y_bytes) == y_bytes;
  y[threadIdx.x] = exact ? x[threadIdx.x] : 0;
}
