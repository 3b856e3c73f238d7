// Prints what the runtime and the driver return, for right calls and for wrong ones. probe.txt is
// what it printed on an H100.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <thread>

void show(const char* call, cudaError_t code) {
  printf("%s: %s, then %s\n", call, cudaGetErrorName(code), cudaGetErrorName(cudaGetLastError()));
}
void show(const char* call, CUresult code) {
  const char* name = "?";
  cuGetErrorName(code, &name);
  printf("%s: %s\n", call, name);
}
void show(const char* what, long long value) { printf("%s = %lld\n", what, value); }
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, show(#__VA_ARGS__, cudaGetLastError()))

__device__ int counter = 7;
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int both = 5;
__global__ void nothing() {}
__global__ void add(int* x, int n) { x[threadIdx.x] += n + table[1] + counter; }
__global__ void bump() { ++both; }
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2) paired() {}
__global__ void tiled(int* x) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
void not_a_kernel() {}

const char* const kPtx = R"(.version 8.0
.target sm_80
.address_size 64
.global .u32 total = 3;
.visible .entry put(.param .u64 to, .param .u32 value) {
  .reg .u64 %a; .reg .u32 %v, %t;
  ld.param.u64 %a, [to]; ld.param.u32 %v, [value]; ld.global.u32 %t, [total];
  add.u32 %v, %v, %t; st.u32 [%a], %v; ret;
})";

void before_any_context() {
  int count = 0;
  CUdeviceptr memory = 0;
  CUdevice device = 0;
  CUcontext context = nullptr;
  unsigned flags = 0;
  SHOW(cuDeviceGetCount(&count));
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cuCtxGetCurrent(&context));
  SHOW(cuInit(1));
  SHOW(cuInit(0));
  SHOW(cuDeviceGet(&device, 99));
  SHOW(cuDeviceGet(&device, 0));
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cuCtxSynchronize());
  SHOW(cuStreamSynchronize(nullptr));
  SHOW(cuCtxGetDevice(&device));
  SHOW(cuCtxPopCurrent(&context));
  SHOW(cuCtxGetCurrent(&context));
  SHOW(context == nullptr);
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &count));
  SHOW(count);
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuCtxCreate(&context, nullptr, 0, 0));
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cuCtxDestroy(context));
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cudaSetDevice(0));
  SHOW(cuCtxGetCurrent(&context));
  SHOW(context != nullptr);
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &count));
  SHOW(count);
  std::thread([&] { SHOW(cuMemAlloc(&memory, 4)); }).join();
}

void devices() {
  int value = 0;
  int other = 0;
  size_t size = 0;
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaSetDevice(99));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(value);
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  cudaSetDevice(99);
  SHOW(cudaPeekAtLastError());
  SHOW(cudaDeviceGetStreamPriorityRange(&value, &other));
  printf("priorities %d to %d\n", value, other);
  for (int limit = 0; limit < 8; ++limit) {
    size = 0;
    const cudaError_t code = cudaDeviceGetLimit(&size, cudaLimit(limit));
    if (limit != cudaLimitPrintfFifoSize) printf("limit %d: %d, %zu\n", limit, code, size);
  }
  cudaGetLastError();
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SHOW(size);
  // Not those of one board or one host: clocks, the bus, memory's size and what the system offers.
  for (const int number : {1,  2,  3,  4,  5,  6,  7,  8,  9,  10,  11,  12,  14,  15, 16,
                           17, 18, 19, 20, 31, 38, 39, 41, 51, 75,  76,  78,  79,  80, 81,
                           82, 83, 84, 89, 90, 91, 95, 97, 99, 106, 111, 115, 120, 127}) {
    cudaDeviceGetAttribute(&value, cudaDeviceAttr(number), 0);
    cuDeviceGetAttribute(&other, CUdevice_attribute(number), 0);
    printf("attribute %d: %d, %d\n", number, value, other);
  }
  cudaDeviceProp p;
  SHOW(cudaGetDeviceProperties(&p, 99));
  SHOW(cudaGetDeviceProperties(&p, 0));
  printf("%d.%d, %d SMs of %d threads, %d blocks, %d registers and %zu bytes\n", p.major, p.minor,
         p.multiProcessorCount, p.maxThreadsPerMultiProcessor, p.maxBlocksPerMultiProcessor,
         p.regsPerMultiprocessor, p.sharedMemPerMultiprocessor);
  printf("%d %d %d %zu %zu %zu %zu %d %d %d %d\n", p.warpSize, p.maxThreadsDim[2], p.maxGridSize[1],
         p.sharedMemPerBlock, p.sharedMemPerBlockOptin, p.reservedSharedMemPerBlock,
         p.totalConstMem, p.l2CacheSize, p.managedMemory, p.cooperativeLaunch, p.clusterLaunch);
  for (const int code : {0,   1,   2,   3,   9,   12,  13,  21,  98,  101, 200, 201, 209,
                         218, 400, 401, 500, 600, 700, 701, 704, 705, 710, 712, 713, 720,
                         801, 900, 901, 902, 903, 904, 905, 906, 907, 910, 912, 999, 12345}) {
    const char* name = nullptr;
    const char* text = nullptr;
    cuGetErrorName(CUresult(code), &name);
    cuGetErrorString(CUresult(code), &text);
    printf("%d: %s, %s; %s, %s\n", code, cudaGetErrorName(cudaError_t(code)),
           cudaGetErrorString(cudaError_t(code)), name ? name : "none", text ? text : "none");
  }
}

void describe(const char* what, const void* pointer) {
  cudaPointerAttributes is{};
  const cudaError_t code = cudaPointerGetAttributes(&is, pointer);
  unsigned type = 0;
  const CUresult driver =
      cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUdeviceptr(pointer));
  printf("%s: %d, type %d, device %d, %d, %d; %d, type %u\n", what, code, is.type, is.device,
         is.devicePointer == pointer, is.hostPointer == pointer, driver, type);
}

void memory() {
  alignas(4096) static char host[8192];
  char* x = host;
  char* y = nullptr;
  size_t size = 0;
  CUdeviceptr base = 0;
  SHOW(cudaMalloc(&x, 0));
  SHOW(x == nullptr);
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaMalloc(&x, size_t{1} << 50));
  SHOW(cuMemAlloc(&base, 0));
  SHOW(cuMemFree(0));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMallocManaged(&x, 0));
  SHOW(cudaMallocManaged(&x, 4, 0));
  SHOW(cudaMallocHost(&x, 0));
  SHOW(cudaMallocPitch(&x, &size, 100, 3));
  SHOW(size);
  SHOW(cudaMemset2D(x, size, 1, 100, 3));
  SHOW(cudaMemcpy2D(host, 100, x, size, 100, 3, cudaMemcpyDeviceToHost));
  SHOW(host[299]);
  SHOW(cudaMemcpy2D(host, 50, x, size, 100, 3, cudaMemcpyDeviceToHost));
  SHOW(cudaFree(x));
  SHOW(cudaMalloc(&x, 1024));
  SHOW(size_t(x) % 256);
  describe("device", x + 4);
  describe("pageable", host);
  SHOW(cuMemGetAddressRange(&base, &size, CUdeviceptr(x + 4)));
  SHOW(size);
  SHOW(cuMemGetAddressRange(&base, &size, CUdeviceptr(host)));
  SHOW(cudaMemset(x, 0, 1024));
  SHOW(cudaMemset(x, 0, 1025));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cuMemsetD32(CUdeviceptr(x + 1), 0, 4));
  SHOW(cudaMemcpy(x, host, 1025, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, x + 1, 1024, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(x, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(x, host, 4, cudaMemcpyKind(9)));
  SHOW(cudaMemcpy(x, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host, x, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(x, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, x, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(x, x + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(x, x + 8, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(x, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyDefault));
  SHOW(cuMemcpyHtoD(CUdeviceptr(x), host, 1025));
  SHOW(cudaFree(x + 256));
  SHOW(cudaFree(host));
  SHOW(cudaFreeHost(x));
  SHOW(cudaFree(x));
  SHOW(cudaFree(x));
  describe("freed", x);
  SHOW(cudaMemcpy(x, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMallocHost(&x, 64));
  describe("pinned", x);
  SHOW(cudaHostGetDevicePointer(&y, x, 0));
  SHOW(x == y);
  SHOW(cudaMemset(x, 0, 4));
  SHOW(cudaMemcpy(x, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaFree(x));
  SHOW(cudaFreeHost(x));
  SHOW(cudaMallocManaged(&x, 64));
  describe("managed", x);
  SHOW(cudaMemPrefetchAsync(x, 64, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0));
  SHOW(cudaMemAdvise(x, 64, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  SHOW(cudaFree(x));
  SHOW(cudaHostGetDevicePointer(&y, host, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(host, 4096, 0));
  SHOW(cudaHostRegister(host, 4096, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaMallocAsync(&x, 0, nullptr));
  SHOW(cudaMallocAsync(&x, 64, nullptr));
  describe("from a pool", x);
  SHOW(cudaFreeAsync(x, nullptr));
  SHOW(cudaFreeAsync(nullptr, nullptr));
  SHOW(cudaMalloc(&x, 64));
  SHOW(cudaFreeAsync(x, nullptr));
  SHOW(cudaMallocAsync(&x, 64, nullptr));
  SHOW(cudaFree(x));

  int value = 0;
  SHOW(cudaGetSymbolSize(&size, table));
  SHOW(size);
  SHOW(cudaMemcpyFromSymbol(&value, table, 4, 8));
  SHOW(value);
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));
  SHOW(cudaMemcpyToSymbol(value, host, 4));
  SHOW(cudaMemcpyToSymbol(counter, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaGetSymbolAddress((void**)&x, counter));
  describe("variable", x);
  SHOW(cudaFree(x));
}

void launches(int* x) {
  LAUNCH(nothing<<<1, 1024>>>());
  LAUNCH(nothing<<<1, 1025>>>());
  LAUNCH(nothing<<<0, 1>>>());
  LAUNCH(nothing<<<1, 0>>>());
  LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(nothing<<<1, dim3(64, 32)>>>());
  LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  LAUNCH(nothing<<<1, 1, 49152>>>());
  LAUNCH(nothing<<<1, 1, 49153>>>());
  LAUNCH(tiled<<<1, 1, 45057>>>(x));
  LAUNCH(bounded<<<1, 129>>>());
  LAUNCH(paired<<<2, 1>>>());
  LAUNCH(paired<<<3, 1>>>());
  LAUNCH(bump<<<1, 1>>>());
  SHOW(cudaDeviceSynchronize());
  SHOW(both);
  constexpr auto kOptIn = cudaFuncAttributeMaxDynamicSharedMemorySize;
  SHOW(cudaFuncSetAttribute(tiled, kOptIn, 232448));
  SHOW(cudaFuncSetAttribute(tiled, kOptIn, 100000));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  LAUNCH(tiled<<<1, 1, 100000>>>(x));
  cudaFuncAttributes is;
  for (const void* kernel : {(void*)nothing, (void*)bounded, (void*)tiled, (void*)paired}) {
    cudaFuncGetAttributes(&is, kernel);
    printf("%d threads, %zu and %d bytes, PTX %d, code %d, cluster %d, carveout %d\n",
           is.maxThreadsPerBlock, is.sharedSizeBytes, is.maxDynamicSharedSizeBytes, is.ptxVersion,
           is.binaryVersion, is.requiredClusterWidth, is.preferredShmemCarveout);
  }
  SHOW(cudaFuncGetAttributes(&is, not_a_kernel));
  SHOW(cudaLaunchKernel(not_a_kernel, 1, 1, nullptr));
  SHOW(cudaLaunchKernel((void*)nullptr, 1, 1, nullptr));
  SHOW(cudaLaunchCooperativeKernel(nothing, 265, 1024, nullptr));
  int blocks = 0;
  int threads = 0;
  for (const int size : {0, 1, 96, 256, 1024, 1025}) {
    for (const int bytes : {0, 7000, 60000, 110000}) {
      const int code = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, size, bytes);
      printf("%d threads, %d bytes: %d, %d blocks\n", size, bytes, code, code == 0 ? blocks : 0);
    }
  }
  cudaGetLastError();
  SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded));
  printf("%d blocks of %d\n", blocks, threads);
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t config{32, 32, 0, nullptr, &cluster, 1};
  for (const unsigned size : {2, 3, 8, 16}) {
    cluster.val.clusterDim = {size, 1, 1};
    SHOW(cudaLaunchKernelEx(&config, nothing));
    SHOW(cudaLaunchKernelEx(&config, paired));
  }
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(cudaLaunchKernelEx(&config, nothing));
}

void streams(int* x) {
  cudaStream_t stream, other;
  cudaEvent_t start, end, untimed;
  float ms = 0;
  unsigned flags = 0;
  int value = 0;
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamCreateWithPriority(&other, cudaStreamNonBlocking, -99));
  SHOW(cudaStreamGetPriority(other, &value));
  SHOW(value);
  SHOW(cudaStreamGetFlags(other, &flags));
  SHOW(flags);
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
  SHOW(cudaEventCreateWithFlags(&start, 64));
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaStreamWaitEvent(stream, start));
  SHOW(cudaEventElapsedTime(&ms, start, end));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  for (cudaEvent_t event : {start, end, untimed}) cudaEventRecord(event, stream);
  SHOW(cudaLaunchHostFunc(stream, [](void* to) { *(int*)to = 42; }, &value));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(value);
  SHOW(cudaEventElapsedTime(&ms, start, end));
  SHOW(cudaEventElapsedTime(&ms, start, untimed));

  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamCaptureStatus status;
  size_t count = 0;
  const auto begin = [&] { cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); };
  const auto end_capture = [&] { SHOW(cudaStreamEndCapture(stream, &graph)); };
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  end_capture();
  begin();
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaMemsetAsync(x, 0, 8, stream);
  cudaEventRecord(start, stream);
  cudaStreamWaitEvent(other, start);
  SHOW(cudaStreamIsCapturing(other, &status));
  SHOW(int(status));
  add<<<1, 1, 0, stream>>>(x, 1);
  add<<<1, 1, 0, other>>>(x + 1, 2);
  cudaEventRecord(end, other);
  cudaStreamWaitEvent(stream, end);
  end_capture();
  SHOW(cudaGraphGetNodes(graph, nullptr, &count));
  SHOW(count);
  SHOW(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  SHOW(count);
  SHOW(cudaGraphInstantiate(&exec, graph));
  SHOW(cudaGraphLaunch(exec, nullptr));
  SHOW(cudaMemcpy(&value, x + 1, 4, cudaMemcpyDeviceToHost));
  SHOW(value);
  SHOW(cudaGraphLaunch(nullptr, nullptr));
  begin();
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamIsCapturing(stream, &status));
  SHOW(int(status));
  LAUNCH(nothing<<<1, 1, 0, stream>>>());
  end_capture();
  begin();
  void* more = nullptr;
  SHOW(cudaMalloc(&more, 4));
  end_capture();
  begin();
  SHOW(cudaDeviceSynchronize());
  end_capture();
  begin();
  SHOW(cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost));
  end_capture();
  begin();
  LAUNCH(nothing<<<1, 1>>>());
  end_capture();
  begin();
  cudaEventRecord(start, stream);
  SHOW(cudaEventSynchronize(start));
  end_capture();
  begin();
  cudaEventRecord(start, stream);
  cudaStreamWaitEvent(other, start);
  nothing<<<1, 1, 0, other>>>();
  end_capture();
}

void modules(int* x) {
  CUmodule module;
  CUfunction put;
  CUdeviceptr total;
  size_t bytes = 0;
  size_t offset = 0;
  int value = 4;
  SHOW(cuModuleLoadData(&module, nullptr));
  SHOW(cuModuleLoadData(&module, "nonsense"));
  SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_80\n.address_size 64\nnonsense"));
  SHOW(cuModuleLoadData(&module, ".version 8.8\n.target sm_120\n.address_size 64\n"));
  SHOW(cuModuleLoad(&module, "no such file"));
  SHOW(cuModuleLoadData(&module, kPtx));
  SHOW(cuModuleGetFunction(&put, module, "absent"));
  SHOW(cuModuleGetFunction(&put, module, "put"));
  SHOW(cuModuleGetGlobal(&total, &bytes, module, "absent"));
  SHOW(cuModuleGetGlobal(&total, &bytes, module, "total"));
  SHOW(bytes);
  SHOW(cuFuncGetParamInfo(put, 1, &offset, &bytes));
  SHOW(offset);
  SHOW(cuFuncGetParamInfo(put, 2, &offset, &bytes));
  void* arguments[] = {&x, &value};
  SHOW(cuLaunchKernel(put, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(put, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(put, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(put, 0, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(put, 1, 1, 1, 1, 1, 1, 50000, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuMemcpyDtoH(&value, CUdeviceptr(x), 4));
  SHOW(value);
  struct {
    int* to;
    int value;
  } packed = {x, 20};
  bytes = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  SHOW(cuLaunchKernel(put, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  SHOW(cuLaunchKernel(put, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  SHOW(cuMemcpyDtoH(&value, CUdeviceptr(x), 4));
  SHOW(value);
  SHOW(cuModuleUnload(module));
  SHOW(cuModuleUnload(nullptr));
  CUlibrary library;
  CUkernel kernel;
  SHOW(cuLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&kernel, library, "absent"));
  SHOW(cuLibraryGetKernel(&kernel, library, "put"));
  SHOW(cudaLaunchKernel((void*)kernel, 1, 1, arguments));
  SHOW(cudaDeviceSynchronize());
  SHOW(cuLibraryUnload(library));
  void* function = nullptr;
  CUdriverProcAddressQueryResult found;
  SHOW(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &found));
  SHOW(function != nullptr);
  SHOW(cuGetProcAddress("cuAbsent", &function, 12000, 0, &found));
  SHOW(int(found));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  before_any_context();
  devices();
  memory();
  int* x = nullptr;
  cudaMalloc(&x, 4096);
  launches(x);
  streams(x);
  modules(x);
  SHOW(cudaDeviceReset());
  describe("after a reset", x);
  int value = 0;
  SHOW(cudaMemcpyFromSymbol(&value, counter, 4));
  SHOW(value);
}
