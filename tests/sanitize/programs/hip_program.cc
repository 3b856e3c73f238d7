// usage: hip_program [OPTION]
// Compiles a template with hipRTC, and launches it through the module API. -DNO_BARRIER is a bug.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <cstdio>
#include <string>

namespace {

constexpr const char* kHeader = "struct Pair { int add, times; };";
constexpr const char* kSource = R"(#include "pair.h"
__device__ int launches;
template <int kThreads> __global__ void reverse(char first, Pair pair, int* x) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = first + threadIdx.x * pair.times + pair.add;
#ifndef NO_BARRIER
  __syncthreads();
#endif
  x[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];
  if (threadIdx.x == 0) atomicAdd(&launches, 1);
})";

}  // namespace

int main(int count, const char** words) {
  hipDeviceProp_t is;
  int width = 0;
  if (hipGetDeviceProperties(&is, 0) != hipSuccess) return 2;
  if (hipDeviceGetAttribute(&width, hipDeviceAttributeWarpSize, 0) != hipSuccess) return 2;
  std::printf("%s %d.%d, %d units, %d and %d lanes, %d threads, %zu bytes\n", is.gcnArchName,
              is.major, is.minor, is.multiProcessorCount, is.warpSize, width, is.maxThreadsDim[2],
              is.sharedMemPerBlock);

  hiprtcProgram program = nullptr;
  const char* header = kHeader;
  const char* header_name = "pair.h";
  const char* symbol = nullptr;
  std::size_t bytes = 0;
  hiprtcCreateProgram(&program, kSource, "reverse.hip", 1, &header, &header_name);
  hiprtcAddNameExpression(program, "reverse<128>");
  if (hiprtcCompileProgram(program, count - 1, words + 1) != HIPRTC_SUCCESS) {
    hiprtcGetProgramLogSize(program, &bytes);
    std::string log(bytes, '\0');
    hiprtcGetProgramLog(program, log.data());
    std::puts(log.c_str());
    return 2;
  }
  hiprtcGetLoweredName(program, "reverse<128>", &symbol);
  hiprtcGetCodeSize(program, &bytes);
  std::string code(bytes, '\0');
  hiprtcGetCode(program, code.data());

  hipModule_t module = nullptr;
  hipFunction_t kernel = nullptr;
  hipDeviceptr_t launches = nullptr;
  struct {
    char first = 1;
    int pair[2] = {10, 2};
    void* x = nullptr;
  } arguments;
  std::size_t size = sizeof arguments;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  int results[2] = {};
  for (const hipError_t status :
       {hipModuleLoadData(&module, code.data()), hipModuleGetFunction(&kernel, module, symbol),
        hipModuleGetGlobal(&launches, &bytes, module, "launches"),
        hipMalloc(&arguments.x, 128 * sizeof(int)),
        hipModuleLaunchKernel(kernel, 1, 1, 1, 128, 1, 1, 0, nullptr, nullptr, extra),
        hipMemcpy(&results[0], arguments.x, sizeof(int), hipMemcpyDeviceToHost),
        hipMemcpyDtoH(&results[1], launches, sizeof(int)), hipFree(arguments.x),
        hipModuleUnload(module)}) {
    if (status != hipSuccess) std::puts(hipGetErrorName(status));
  }
  std::printf("%d after %d launch; %s\n", results[0], results[1], hipGetErrorName(hipSetDevice(1)));
  hiprtcDestroyProgram(&program);
}
