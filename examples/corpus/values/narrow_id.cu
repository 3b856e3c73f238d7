// Marks the ids that are not padding. The bug compares only their low 32 bits.
__global__ void not_padding(const long long* id, int* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = (BUG ? static_cast<int>(id[i]) : id[i]) != 1;
}
