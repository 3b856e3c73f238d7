extern "C" __global__ void row_sums(const float* x, float* partial, int pitch) {
  extern __shared__ float lanes[];
  static_assert(PITCH == 17);
  lanes[threadIdx.x] = threadIdx.x < 16 ? x[1 + blockIdx.x * pitch + threadIdx.x] : 0.0f;
  __syncthreads();
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += lanes[i];
  partial[blockIdx.x] = sum;
}

template <class T, int kCount>
__global__ void finish(const T* partial, T* y) {
  if (threadIdx.x < kCount / 2) atomicAdd(y, partial[blockIdx.x * (kCount / 2) + threadIdx.x]);
}
