// usage: sanitize_cost LAUNCHES BLOCKS
// Each launch takes the maximum over the neighbours of a graph's nodes, a block for each node. No
// two are alike, and the host never waits between them. Prints the most memory used, in KiB.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>

constexpr int kThreads = 256;
constexpr int kNeighbours = 8;

__global__ void pull(const int* values, int* maxima, int salt) {
  __shared__ int partial[kThreads];
  partial[threadIdx.x] =
      threadIdx.x < kNeighbours ? values[(blockIdx.x * 31 + threadIdx.x) % gridDim.x] + salt : 0;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] = max(partial[threadIdx.x], partial[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) atomicMax(&maxima[blockIdx.x], partial[0]);
}

int main(int, char** words) {
  const int launches = std::atoi(words[1]);
  const int blocks = std::atoi(words[2]);
  int* buffers[2];
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int*& buffer : buffers) {
    cudaMalloc(&buffer, blocks * sizeof(int));
    cudaMemset(buffer, 0, blocks * sizeof(int));
  }
  for (int launch = 0; launch < launches; ++launch)
    pull<<<blocks, blocks == 1 ? 32 : kThreads, 0, stream>>>(buffers[0], buffers[1], launch);
  for (int* buffer : buffers) cudaFree(buffer);
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss);
}
