/* What an exported object adds to a program's host module. The build compiles it to LLVM IR for
   each driver, and export_object.cc links that with the `program_` constants. It keeps no state and
   calls nothing but the driver, not even memset. The caller's handle holds the module, then the
   kernels, then the scratch buffers. Each function returns a CUresult or a hipError_t. */

#include <stddef.h>

#include "runtime/launch/host_table.h"

struct Kernel {
  const char* symbol;
  uint32_t shared_bytes;
  uint32_t has_large_clusters;
};

/* A tensor has an alignment, and scratch has bytes. */
struct Buffer {
  uint64_t alignment;
  uint64_t scratch_bytes;
};

/* The host module passes it on as if it were the stream. */
struct Call {
  void** handle;
  void* stream;
};

extern const char program_image[];
extern const struct Kernel program_kernels[];
extern const struct Buffer program_buffers[];
extern const uint64_t program_kernel_count, program_buffer_count, program_slot_count;
int kw_run(void* const* buffers, uint64_t count, void* call);

enum { kInvalidValue = 1, kNotSupported = 801 };

#ifdef KW_FOR_CUDA
#define DRIVER(cuda, hip) __asm__(#cuda)
#else
#define DRIVER(cuda, hip) __asm__(#hip)
#endif

int unload_module(void* module) DRIVER(cuModuleUnload, hipModuleUnload);
int find_kernel(void** kernel, void* module, const char* symbol)
    DRIVER(cuModuleGetFunction, hipModuleGetFunction);
int synchronize(void) DRIVER(cuCtxSynchronize, hipDeviceSynchronize);
int allocate(void** memory, size_t bytes) DRIVER(cuMemAlloc_v2, hipMalloc);
int release(void* memory) DRIVER(cuMemFree_v2, hipFree);
int set8(void* to, uint8_t value, size_t count, void* stream)
    DRIVER(cuMemsetD8Async, hipMemsetD8Async);
int set16(void* to, uint16_t value, size_t count, void* stream)
    DRIVER(cuMemsetD16Async, hipMemsetD16Async);
int set32(void* to, uint32_t value, size_t count, void* stream)
    DRIVER(cuMemsetD32Async, hipMemsetD32Async);
int copy_bytes(void* to, const void* from, size_t bytes, void* stream)
    DRIVER(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync);

#ifdef KW_FOR_CUDA
#include "runtime/export/cuda_launch.h"

int cuModuleLoadDataEx(void** module, const void* image, unsigned options, void* keys,
                       void* values);
int cuFuncSetAttribute(void* kernel, int attribute, int value);
int cuLaunchKernelEx(const struct LaunchConfig*, void* kernel, void** arguments, void** extra);

static int load(void** module) { return cuModuleLoadDataEx(module, program_image, 0, NULL, NULL); }

/* A kernel must opt in to much dynamic shared memory, and to clusters that are not portable. */
static int prepare(void* kernel, const struct Kernel* needs) {
  const int bytes = (int)needs->shared_bytes;
  const int status = bytes ? cuFuncSetAttribute(kernel, kMaxDynamicSharedBytes, bytes) : 0;
  if (status || !needs->has_large_clusters) return status;
  return cuFuncSetAttribute(kernel, kNonPortableClusters, 1);
}

static int start(void* kernel, const struct HostLaunchShape* s, void** arguments, void* stream) {
  struct LaunchAttribute attributes[3];
  struct LaunchAttribute* next = attributes;
  struct LaunchConfig config;
  for (int i = 0; i < 3; ++i) {
    config.grid[i] = s->grid[i];
    config.block[i] = s->block[i];
    next->value[i] = s->cluster[i];
  }
  if (s->cluster[0] * s->cluster[1] * s->cluster[2] > 1) next++->id = kClusterDimension;
  next->value[0] = 1;
  if (s->overlapped) next++->id = kStreamSerialization;
  next->value[0] = 1;
  if (s->cooperative) next++->id = kCooperative;
  config.shared_bytes = s->dynamic_shared_bytes;
  config.stream = stream;
  config.attributes = attributes;
  config.attribute_count = next - attributes;
  return cuLaunchKernelEx(&config, kernel, arguments, NULL);
}
#else
#define SHAPE_TYPES unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned
#define SHAPE(s) \
  s->grid[0], s->grid[1], s->grid[2], s->block[0], s->block[1], s->block[2], s->dynamic_shared_bytes

int hipModuleLoadData(void** module, const void* image);
int hipModuleLaunchKernel(void* kernel, SHAPE_TYPES, void* stream, void** arguments, void** extra);
/* Early releases of HIP 5 lack it. */
__attribute__((weak)) int hipModuleLaunchCooperativeKernel(void*, SHAPE_TYPES, void*, void**);

static int load(void** module) { return hipModuleLoadData(module, program_image); }

static int prepare(void* kernel, const struct Kernel* needs) { return 0; }

static int start(void* kernel, const struct HostLaunchShape* s, void** arguments, void* stream) {
  if (!s->cooperative) return hipModuleLaunchKernel(kernel, SHAPE(s), stream, arguments, NULL);
  if (!hipModuleLaunchCooperativeKernel) return kNotSupported;
  return hipModuleLaunchCooperativeKernel(kernel, SHAPE(s), stream, arguments);
}
#endif

/* The host module's variable for a kernel holds its slot in the handle. */
static int launch(void* context, void* slot, const struct HostLaunchShape* shape, void** arguments,
                  void* passed) {
  const struct Call* call = passed;
  return start(call->handle[(uintptr_t)slot], shape, arguments, call->stream);
}

static int copy(void* context, void* to, const void* from, uint64_t bytes, void* call) {
  return copy_bytes(to, from, bytes, ((const struct Call*)call)->stream);
}

static int fill(void* context, void* to, uint64_t bits, uint32_t width, uint64_t count,
                void* call) {
  void* const stream = ((const struct Call*)call)->stream;
  if (width == 1) return set8(to, bits, count, stream);
  if (width == 2) return set16(to, bits, count, stream);
  if (width == 4) return set32(to, bits, count, stream);
  /* No driver sets 64 bits, so one element is set by halves and then doubled. */
  int status = set32(to, bits, 1, stream);
  if (!status) status = set32((uint32_t*)to + 1, bits >> 32, 1, stream);
  for (uint64_t done = 1; !status && done < count; done *= 2) {
    const uint64_t more = done < count - done ? done : count - done;
    status = copy_bytes((uint64_t*)to + done, to, 8 * more, stream);
  }
  return status;
}

const struct HostTable kw_host_table = {NULL, launch, fill, copy, NULL};

/* Returns what the wait returns: a kernel's fault shows there. */
int handle_unload(void** handle) {
  const int status = synchronize();
  for (uint64_t slot = program_slot_count; slot-- > 0; handle[slot] = NULL) {
    if (handle[slot] && slot > program_kernel_count) release(handle[slot]);
    if (handle[slot] && slot == 0) unload_module(handle[0]);
  }
  return status;
}

int handle_load(void** handle) {
  for (uint64_t slot = 0; slot < program_slot_count; ++slot) handle[slot] = NULL;
  int status = program_kernel_count ? load(handle) : 0;
  void** slot = handle + 1;
  for (uint64_t i = 0; !status && i < program_kernel_count; ++i, ++slot) {
    status = find_kernel(slot, handle[0], program_kernels[i].symbol);
    if (!status) status = prepare(*slot, &program_kernels[i]);
  }
  for (uint64_t i = 0; !status && i < program_buffer_count; ++i) {
    const uint64_t bytes = program_buffers[i].scratch_bytes;
    if (!bytes) continue;
    /* Counters must start at zero, and the caller's stream may not wait for the default one. */
    status = allocate(slot, bytes);
    if (!status) status = set8(*slot++, 0, bytes, NULL);
    if (!status) status = synchronize();
  }
  if (status) handle_unload(handle);
  return status;
}

/* `buffers` has the caller's arguments in their places, and gaps for the scratch. */
int launch_with(void** handle, void** buffers, void* stream) {
  if (program_kernel_count && !handle[0]) return kInvalidValue;
  void** scratch = handle + 1 + program_kernel_count;
  for (uint64_t i = 0; i < program_buffer_count; ++i) {
    const uint64_t alignment = program_buffers[i].alignment;
    if (program_buffers[i].scratch_bytes) buffers[i] = *scratch++;
    if (alignment && (!buffers[i] || (uintptr_t)buffers[i] % alignment)) return kInvalidValue;
  }
  struct Call call = {handle, stream};
  return kw_run(buffers, program_buffer_count, &call);
}
