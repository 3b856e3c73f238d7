// Stands in for libcuda.so.1 under the comparison's launcher, and prints each call. It is built
// against the real header, so the launcher's names and argument types are checked against it.
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

// High, so that a pointer cut to 32 bits shows.
constexpr CUdeviceptr kFirstAddress = 0x7f0000000000;
constexpr CUdeviceptr kSpacing = 0x1000000;

unsigned long long buffer_number(CUdeviceptr address) {
  return (address - kFirstAddress) / kSpacing;
}

bool is_told_to(std::string_view what) {
  const char* told = std::getenv("KW_DRIVER_DOES");
  return told != nullptr && what == told;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned) { return is_told_to("lack a GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice*, int) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule*, const void* image) {
  const bool is_elf = std::string_view(static_cast<const char*>(image), 4) == "\177ELF";
  return is_elf ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char* name) {
  dprintf(STDOUT_FILENO, "function %s\n", name);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  static CUdeviceptr count = 0;
  *address = kFirstAddress + kSpacing * count++;
  dprintf(STDOUT_FILENO, "allocate %zu\n", bytes);
  return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void*, size_t bytes) {
  dprintf(STDOUT_FILENO, "upload %zu to #%llu\n", bytes, buffer_number(to));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void*, CUdeviceptr from, size_t bytes) {
  dprintf(STDOUT_FILENO, "download %zu from #%llu\n", bytes, buffer_number(from));
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned shared,
                        CUstream stream, void** kernelParams, void** extra) {
  dprintf(STDOUT_FILENO, "launch %ux%ux%u of %ux%ux%u with %u, second argument #%llu\n", gridDimX,
          gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, shared,
          buffer_number(*static_cast<CUdeviceptr*>(kernelParams[1])));
  return stream == nullptr && extra == nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxSynchronize() {
  while (is_told_to("hang")) pause();
  return is_told_to("fault") ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

}  // extern "C"
