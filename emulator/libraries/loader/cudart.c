// The calls that have one name in CUDA 12 and 13, and other parameters. CUDA 12 has the newer form
// too, with a suffix. Built once for each release, which KW_RELEASE gives.
#include <stddef.h>
#include <stdint.h>

int cudaGraphAddDependencies_v2(void* graph, void* from, void* to, void* data, size_t count);
int cudaGraphGetEdges_v2(void* graph, void* from, void* to, void* data, size_t* count);
int cudaMemPrefetchAsync_v2(void* memory, size_t bytes, uint64_t place, unsigned flags,
                            void* stream);

#if KW_RELEASE == 12

void kw_use_cuda_12(void);
__attribute__((constructor)) static void announce(void) { kw_use_cuda_12(); }

int cudaGraphAddDependencies(void* graph, void* from, void* to, size_t count) {
  return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}

int cudaGraphGetEdges(void* graph, void* from, void* to, size_t* count) {
  return cudaGraphGetEdges_v2(graph, from, to, NULL, count);
}

int cudaMemPrefetchAsync(void* memory, size_t bytes, int device, void* stream) {
  return cudaMemPrefetchAsync_v2(memory, bytes, device, 0, stream);
}

#else

int cudaGraphAddDependencies(void* graph, void* from, void* to, void* data, size_t count) {
  return cudaGraphAddDependencies_v2(graph, from, to, data, count);
}

int cudaGraphGetEdges(void* graph, void* from, void* to, void* data, size_t* count) {
  return cudaGraphGetEdges_v2(graph, from, to, data, count);
}

int cudaMemPrefetchAsync(void* memory, size_t bytes, uint64_t place, unsigned flags, void* stream) {
  return cudaMemPrefetchAsync_v2(memory, bytes, place, flags, stream);
}

#endif

// A prefetch does nothing on any stream.
extern __typeof__(cudaMemPrefetchAsync) cudaMemPrefetchAsync_ptsz
    __attribute__((alias("cudaMemPrefetchAsync")));
