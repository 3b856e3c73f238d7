#include <cstdint>

template <class Vector>
__global__ void twice(const Vector* x, Vector* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  Vector vector = x[i];
  for (float& lane : reinterpret_cast<float(&)[sizeof(Vector) / 4]>(vector)) lane *= 2;
  y[i] = vector;
}

// It uses vectors where the size and the alignment allow them.
void double_all(const float* x, float* y, int n, cudaStream_t stream) {
  const bool aligned = (std::uintptr_t(x) | std::uintptr_t(y)) % 16 == 0;
  if (n % 4 == 0 && aligned) {
    twice<<<(n / 4 + 255) / 256, 256, 0, stream>>>((const float4*)x, (float4*)y, n / 4);
  } else {
    twice<<<(n + 255) / 256, 256, 0, stream>>>(x, y, n);
  }
}
