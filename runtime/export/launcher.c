/* What an exported object adds to a program's host module. The build compiles it to LLVM IR for
   each driver, and export_object.cc links that with the `program_` constants. It keeps no state and
   calls nothing but the driver, not even memset. The caller's handle holds the module, then the
   kernels, then a workspace. Each function returns a CUresult or a hipError_t. */

#include <stddef.h>

#include "ir/size_guard.h"
#include "runtime/launch/host_table.h"

struct Kernel {
  const char* symbol;
  uint32_t shared_bytes;
  uint32_t has_large_clusters;
};

enum Role { kArgument, kCounters, kScratch };

struct Buffer {
  /* Zero for an argument that is not checked. */
  uint64_t alignment;
  uint64_t role;
};

struct Variant {
  /* Its host module. */
  int (*run)(void* const* buffers, uint64_t count, void* call);
  /* Puts the bytes of each scratch buffer in that buffer's place. */
  void (*measure)(const int64_t* sizes, void** buffers);
  const struct Buffer* buffers;
  uint64_t buffer_count;
};

/* What a variant asks of one size. */
struct Test {
  struct SizeGuard guard;
  /* The next variant that asks something else of it. */
  uint64_t next;
};

/* The host module passes it on as if it were the stream. */
struct Call {
  void** handle;
  void* stream;
};

extern const char program_image[];
extern const struct Kernel program_kernels[];
extern const uint64_t program_kernel_count, program_size_count, program_own_bytes;
extern const uint64_t program_variant_count;
extern const struct Variant* const program_variants[];
/* For each variant, one for each size. */
extern const struct Test program_tests[];

/* The first variant whose guard admits the sizes. Null for sizes outside their ranges. */
static const struct Variant* pick(const int64_t* sizes) {
  uint64_t variant = 0;
  uint64_t size = 0;
  while (variant < program_variant_count) {
    if (size == program_size_count) return program_variants[variant];
    const struct Test* test = &program_tests[variant * program_size_count + size];
    if (guard_admits(&test->guard, sizes[size++])) continue;
    variant = test->next;
    size = 0;
  }
  return NULL;
}

enum { kInvalidValue = 1, kNotSupported = 801, kWorkspaceAlignment = 256 };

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
  if (handle[1 + program_kernel_count]) release(handle[1 + program_kernel_count]);
  if (handle[0]) unload_module(handle[0]);
  for (uint64_t slot = 0; slot < 2 + program_kernel_count; ++slot) handle[slot] = NULL;
  return status;
}

int handle_load(void** handle) {
  for (uint64_t slot = 0; slot < 2 + program_kernel_count; ++slot) handle[slot] = NULL;
  int status = program_kernel_count ? load(handle) : 0;
  void** slot = handle + 1;
  for (uint64_t i = 0; !status && i < program_kernel_count; ++i, ++slot) {
    status = find_kernel(slot, handle[0], program_kernels[i].symbol);
    if (!status) status = prepare(*slot, &program_kernels[i]);
  }
  if (!status && program_own_bytes) {
    /* Counters must start at zero, and the caller's stream may not wait for the default one. */
    status = allocate(slot, program_own_bytes);
    if (!status) status = set8(*slot, 0, program_own_bytes, NULL);
    if (!status) status = synchronize();
  }
  if (status) handle_unload(handle);
  return status;
}

static uintptr_t padded(uintptr_t bytes) {
  return (bytes + kWorkspaceAlignment - 1) / kWorkspaceAlignment * kWorkspaceAlignment;
}

/* Turns the measured buffers of one role into addresses from `next` on, and returns their end. */
static uintptr_t place(const struct Variant* variant, enum Role role, void** buffers,
                       uintptr_t next) {
  for (uint64_t i = 0; i < variant->buffer_count; ++i) {
    if (variant->buffers[i].role != role) continue;
    const uintptr_t bytes = (uintptr_t)buffers[i];
    buffers[i] = (void*)next;
    next += padded(bytes);
  }
  return next;
}

/* `buffers` is only room to work in. */
uint64_t workspace_with(void** buffers, const int64_t* sizes) {
  const struct Variant* variant = pick(sizes);
  if (!variant) return 0;
  variant->measure(sizes, buffers);
  const uint64_t bytes = place(variant, kScratch, buffers, place(variant, kCounters, buffers, 0));
  return bytes ? bytes + kWorkspaceAlignment : 0;
}

/* `buffers` has the caller's arguments in their places, and room for the rest. */
static int launch_at(void** handle, void** buffers, const int64_t* sizes, void* workspace,
                     uint64_t bytes, int is_clear, void* stream) {
  const struct Variant* variant = pick(sizes);
  if (!variant || (program_kernel_count && !handle[0])) return kInvalidValue;
  if (workspace_with(buffers, sizes) > (workspace ? bytes : 0)) return kInvalidValue;
  for (uint64_t i = 0; i < variant->buffer_count; ++i) {
    const uint64_t alignment = variant->buffers[i].alignment;
    if (alignment && (!buffers[i] || (uintptr_t)buffers[i] % alignment)) return kInvalidValue;
  }
  variant->measure(sizes, buffers);
  const uintptr_t start = padded((uintptr_t)workspace);
  const uintptr_t end = place(variant, kCounters, buffers, start);
  place(variant, kScratch, buffers, end);
  const int status = is_clear || end == start ? 0 : set8((void*)start, 0, end - start, stream);
  if (status) return status;
  buffers[variant->buffer_count] = (void*)sizes;
  struct Call call = {handle, stream};
  return variant->run(buffers, variant->buffer_count + (program_size_count ? 1 : 0), &call);
}

int launch_in_with(void** handle, void** buffers, const int64_t* sizes, void* workspace,
                   uint64_t bytes, void* stream) {
  return launch_at(handle, buffers, sizes, workspace, bytes, 0, stream);
}

/* Kernels leave their counters zero, but with sizes the next call may keep its own elsewhere. */
int launch_with(void** handle, void** buffers, const int64_t* sizes, void* stream) {
  return launch_at(handle, buffers, sizes, handle[1 + program_kernel_count], program_own_bytes,
                   !program_size_count, stream);
}
