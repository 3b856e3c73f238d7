// usage: cases NAME [right]
// Each case makes one mistake, or with `right` does the same work without it. A line that a finding
// must name has the case's name in a comment.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

bool right = false;
constexpr int kBytes = 64 * sizeof(int);

__global__ void fill(int* x, int value) { x[threadIdx.x] = value; }                      // fill
__global__ void copy(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }  // copy
__global__ void follow(int* const* table) { table[0][threadIdx.x] = 1; }                 // follow
__global__ void show(const int* x) {
  printf("%d\n", *x);  // show
}
__constant__ int factors[2];
__global__ void scale(int* x) {
  *x = factors[0];  // constant
}
__global__ void move(int4* to, const int4* from) { *to = *from; }
__global__ void count(int* x) { atomicAdd(x, 1); }
__global__ void halves(int* x, int half) { x[2 * threadIdx.x + half] = 1; }
__global__ void require_odd(int value) { assert(value % 2 == 1); }

__global__ void neighbours(int* x, bool right) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;  // barrier
  if (right) __syncthreads();
  x[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void maximum(int* x, bool right) {
  if (right || *x < threadIdx.x) atomicMax(x, threadIdx.x);  // pretest
}

__device__ int lock = 0;
__global__ void locked(volatile int* x, bool right) {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  if (right || blockIdx.x == 1) __threadfence();
  *x = blockIdx.x;  // lock
  __threadfence();
  atomicExch(&lock, 0);
}

__global__ void mixed(volatile int* x, bool right) {
  if (blockIdx.x == 0 || right) return (void)atomicExch((int*)x, 1);
  *x = 2;  // volatile_store
}

__global__ void dependent(int* to, const int* from, bool right) {
  if (right) cudaGridDependencySynchronize();
  to[threadIdx.x] = from[threadIdx.x];  // overlap
}

__global__ void rotate(int* x, bool right) {
  x[blockIdx.x] = blockIdx.x;
  if (right) cooperative_groups::this_grid().sync();
  x[32 + blockIdx.x] = x[(blockIdx.x + 1) % gridDim.x];  // grid_barrier
}

__global__ void increment(int* x) {
  for (int i = threadIdx.x; i < 1 << 15; i += blockDim.x) x[i] = x[i + (1 << 15)] + 1;
}

__global__ void smallest(int* x, int set) {
  int best[4];
  for (int i = 0; i < 4; ++i) {
    if (i < set) best[(x[i] + i) % 4] = 9;
  }
  x[0] = min(best[x[5] + 3], 7);  // local_array
}

__global__ void store_register(int4* x, int set, bool whole) {
  int value;
  asm("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p mov.b32 %0, 5; }" : "=r"(value) : "r"(set));
  if (whole) __stcg(x, {1, 2, 3, value});
  if (!whole) x->w = value;  // register
}

using Operation = int (*)(int);
__device__ __noinline__ int negate(int value) { return -value; }
__device__ Operation operation = negate;
__global__ void apply(int* x, Operation chosen) { *x = chosen(7); }

int* allocate() {
  int* x = nullptr;
  cudaMalloc(&x, kBytes);  // allocate
  return x;
}

int first(const int* x) {
  int value = 0;
  cudaMemcpy(&value, x, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

int main(int count_of_words, char** words) {
  right = count_of_words > 2;
  int* x = allocate();
  int* y = allocate();
  int* pinned = nullptr;
  int* managed = nullptr;
  int host[65] = {};
  cudaStream_t one, other;
  cudaEvent_t event;
  cudaMallocHost(&pinned, kBytes);
  cudaMallocManaged(&managed, kBytes);
  cudaStreamCreate(&one);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  const auto order = [&](cudaStream_t before, cudaStream_t after) {
    cudaEventRecord(event, before);
    cudaStreamWaitEvent(after, event);
  };

  std::map<std::string, std::function<void()>> cases;
  cases["barrier"] = [&] { neighbours<<<1, 64>>>(x, right); };
  cases["overrun"] = [&] {
    for (int i = 0; i < 3; ++i) fill<<<1, right ? 64 : 65>>>(x, i);
  };
  cases["table"] = [&] {
    cudaMemcpy(y, &x, sizeof x, cudaMemcpyHostToDevice);
    follow<<<1, right ? 64 : 65>>>((int**)y);
  };
  cases["use_after_free"] = [&] {
    int* gone = allocate();
    if (!right) cudaFree(gone);  // use_after_free
    fill<<<1, 64>>>(gone, 1);
    if (right) cudaFree(gone);
  };
  cases["double_free"] = [&] {
    if (!right) cudaFree(x);  // double_free
  };
  cases["leak"] = [&] {
    if (!right) allocate();
  };
  cases["uninitialized"] = [&] {
    cudaMemset(x, 0, right ? kBytes : kBytes - 4);
    cudaMemcpy(y, x, kBytes, cudaMemcpyDeviceToDevice);
    copy<<<1, 64>>>(x, y);
  };
  cases["printed"] = [&] {
    if (right) cudaMemset(x, 0, kBytes);
    show<<<1, 1>>>(x);
  };
  cases["padding"] = [&] {
    cudaMemset(x, 0, 3 * sizeof(int));
    move<<<1, 1>>>((int4*)y, (int4*)x);
    copy<<<1, right ? 3 : 4>>>(x, y);
  };
  cases["local_array"] = [&] {
    cudaMemset(x, 0, kBytes);
    smallest<<<1, 1>>>(x, right ? 4 : 3);
  };
  cases["register"] = [&] { store_register<<<1, 1>>>((int4*)x, right, false); };
  cases["register_as_padding"] = [&] {
    store_register<<<1, 1>>>((int4*)x, 0, true);
    copy<<<1, right ? 3 : 4>>>(y, x);
  };
  cases["constant"] = [&] {
    scale<<<1, 1, 0, one>>>(x);
    cudaMemcpyToSymbolAsync(factors, host, 4, right ? 4 : 0, cudaMemcpyHostToDevice, other);
  };
  cases["file"] = [&] {
    FILE* zeros = fopen("/dev/zero", "rb");
    setvbuf(zeros, nullptr, _IONBF, 0);
    cudaMemcpyAsync(x, pinned, 128, cudaMemcpyHostToDevice, one);
    printf("%zu\n", fread(pinned + (right ? 32 : 31), 4, 32, zeros));  // file
    fclose(zeros);
  };
  cases["dead_stream"] = [&] {
    if (!right) cudaStreamDestroy(one);
    fill<<<1, 64, 0, one>>>(x, 1);  // dead_stream
  };
  cases["overlapping_copy"] = [&] {
    cudaMemcpy(x + 4, x, right ? 16 : 20, cudaMemcpyDeviceToDevice);  // overlapping_copy
  };
  cases["long_copy"] = [&] {
    cudaMemcpy(x, host, right ? kBytes : kBytes + 4, cudaMemcpyHostToDevice);  // long_copy
  };
  cases["heap_source"] = [&] {
    std::vector<int> values(right ? 64 : 63);
    cudaMemcpy(x, &values[60], 16, cudaMemcpyHostToDevice);  // heap_source
  };
  cases["heap_target"] = [&] {
    void* block = realloc(malloc(right ? 5 : 1 << 20), right ? kBytes : kBytes - 1);
    cudaMemset(x, 0, kBytes);
    cudaMemcpyAsync(block, x, kBytes, cudaMemcpyDeviceToHost, one);  // heap_target
    free(block);
  };
  const auto capture = [&](const std::function<void()>& work) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    fill<<<1, 64, 0, one>>>(x, 1);
    work();
    cudaStreamEndCapture(one, &graph);  // capture
  };
  cases["wait_in_capture"] = [&] {
    capture([&] { cudaStreamSynchronize(right ? other : one); });  // wait_in_capture
  };
  cases["unjoined_capture"] = [&] {
    capture([&] {
      order(one, other);
      fill<<<1, 64, 0, other>>>(y, 1);
      if (right) order(other, one);
    });
  };
  cases["endless_capture"] = [&] {
    cudaGraph_t graph;
    cudaStreamBeginCapture(other, cudaStreamCaptureModeRelaxed);
    fill<<<1, 64, 0, other>>>(x, 1);
    if (right) cudaStreamEndCapture(other, &graph);
  };
  cases["host_pointer"] = [&] { fill<<<1, 64>>>(right ? pinned : (int*)malloc(kBytes), 1); };
  cases["device_pointer"] = [&] {
    fill<<<1, 64>>>(x, 5);
    printf("%d\n", right ? first(x) : *x);  // device_pointer
  };
  cases["streams"] = [&] {
    fill<<<1, 64, 0, one>>>(x, 1);
    if (right) order(one, other);
    copy<<<1, 64, 0, other>>>(y, x);
  };
  cases["legacy_stream"] = [&] {
    cudaMemset(x, 0, kBytes);  // legacy_stream
    copy<<<1, 64, 0, right ? one : other>>>(y, x);
  };
  cases["interleaved"] = [&] {
    halves<<<1, 32, 0, one>>>(x, 0);
    halves<<<1, 32, 0, other>>>(x, right ? 1 : 0);
    count<<<1, 1, 0, one>>>(managed);
    count<<<1, 1, 0, other>>>(managed);
  };
  cases["pinned"] = [&] {
    fill<<<1, 64, 0, one>>>(x, 5);
    cudaMemcpyAsync(pinned, x, kBytes, cudaMemcpyDeviceToHost, one);
    if (right) cudaStreamSynchronize(one);
    printf("%d\n", pinned[3]);  // pinned
  };
  cases["managed"] = [&] {
    copy<<<1, 32>>>(x, managed);
    for (int i = 63; i >= (right ? 32 : 31); --i) managed[i] = 1;  // managed
  };
  cases["free_in_order"] = [&] {
    int* pooled = nullptr;
    cudaMallocAsync(&pooled, kBytes, one);
    fill<<<1, 64, 0, one>>>(pooled, 1);
    cudaFreeAsync(pooled, right ? one : other);  // free_in_order
  };
  cases["graph"] = [&] {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int* pooled = nullptr;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&pooled, kBytes, one);
    order(one, other);
    fill<<<1, 64, 0, one>>>(pooled, 5);
    if (right) order(one, other);
    copy<<<1, 64, 0, other>>>(y, pooled);
    order(other, one);
    cudaFreeAsync(pooled, one);
    cudaStreamEndCapture(one, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, one);
    printf("%d\n", first(y));
  };
  cases["thread_streams"] = [&] {
    fill<<<1, 64, 0, cudaStreamPerThread>>>(x, 1);
    if (right) cudaStreamSynchronize(cudaStreamPerThread);
    std::thread([&] { copy<<<1, 64, 0, cudaStreamPerThread>>>(y, x); }).join();
  };
  cases["overlap"] = [&] {
    fill<<<1, 64>>>(x, 1);
    cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, 64, 0, nullptr, &overlap, 1};
    cudaLaunchKernelEx(&config, dependent, y, x, right);
  };
  cases["grid_barrier"] = [&] {
    void* arguments[] = {&x, &right};
    cudaLaunchCooperativeKernel(rotate, 4, 1, arguments);
  };
  cases["pretest"] = [&] {
    cudaMemset(x, 0, kBytes);
    maximum<<<2, 64>>>(x, right);
  };
  cases["lock"] = [&] { locked<<<2, 1>>>(x, right); };
  cases["volatile_store"] = [&] {
    cudaMemset(x, 0, kBytes);
    mixed<<<2, 1>>>(x, right);
  };
  cases["assertion"] = [&] {
    require_odd<<<1, 1>>>(right ? 1 : 2);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
  };
  cases["refused"] = [&] {
    fill<<<1, 2000>>>(x, 1);
    if (right) cudaGetLastError();
  };
  cases["texture"] = [&] { cudaDestroyTextureObject(0); };
  cases["function_pointer"] = [&] {
    Operation chosen = nullptr;
    cudaMemcpyFromSymbol(&chosen, operation, sizeof chosen);
    apply<<<1, 1>>>(x, chosen);
    printf("%d\n", first(x));
  };
  // The same launch, on the same input and then on another.
  cases["repeats"] = [&] {
    int* big = nullptr;
    cudaMalloc(&big, sizeof(int) << 16);
    for (const int byte : {0, 0, 0, 0, 1, 0}) {
      cudaMemset(big, 7, sizeof(int) << 15);
      cudaMemset(big + (1 << 15), byte, sizeof(int) << 15);
      increment<<<1, 64>>>(big);
      printf("%x ", first(big + 999));
    }
    cudaFree(big);
  };
  cases.at(words[1])();

  cudaFree(x);
  cudaFree(y);
  cudaFree(managed);
  cudaFreeHost(pinned);
}
