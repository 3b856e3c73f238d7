#include <map>

#include "emulator/libraries/calls/entry.h"

// Devices and their contexts.
namespace kw::libraries {
namespace {

void initialize(unsigned flags) {
  require(flags == 0);
  machine().targets();
  machine().is_initialized = true;
}
KW_DRIVER(cuInit, initialize)
KW_HIP(hipInit, initialize)

void get_version(int* version) { give(version, std::max(CUDA_VERSION, 13000)); }
KW_CUDA(cudaDriverGetVersion, cuDriverGetVersion, get_version)

void get_runtime_version(int* version) {
  give(version, machine().has_cuda_12_runtime ? 12090 : 13000);
}
KW_RUNTIME(cudaRuntimeGetVersion, get_runtime_version)

void count_devices(int* count) { give(count, machine().targets().size()); }
KW_ALL(cudaGetDeviceCount, cuDeviceGetCount, hipGetDeviceCount, count_devices)

void get_device(int* device, int ordinal) {
  machine().target(ordinal);
  give(device, ordinal);
}
KW_DRIVER(cuDeviceGet, get_device)
KW_HIP(hipDeviceGet, get_device)

void set_device(int device) {
  machine().make_current(&machine().primary_context(device));
  machine().context();
}
KW_RUNTIMES(cudaSetDevice, hipSetDevice, set_device)

void initialize_device(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
  machine().primary_context(device).is_active = true;
}
KW_RUNTIME(cudaInitDevice, initialize_device)

/// This one works in a context that an assertion has spoilt.
Context& context_in_any_state() {
  const std::vector<Context*>& stack = this_thread().contexts;
  return stack.empty() ? machine().context()
                       : machine().contexts.at(stack.back(), Code::invalid_context);
}

void get_current_device(int* device) { give(device, context_in_any_state().device); }
KW_ALL(cudaGetDevice, cuCtxGetDevice, hipGetDevice, get_current_device)
KW_HIP(hipCtxGetDevice, get_current_device)

Context& context_or_current(CUcontext context) {
  return context == nullptr ? machine().context()
                            : machine().contexts.at(context, Code::invalid_context);
}

void get_device_of(int* device, CUcontext context) {
  give(device, context_or_current(context).device);
}
KW_EXPORT(driver, cuCtxGetDevice_v2, get_device_of)

void synchronize_context(CUcontext context) { machine().synchronize(context_or_current(context)); }
KW_EXPORT(driver, cuCtxSynchronize_v2, synchronize_context)

void synchronize_device() { synchronize_context(nullptr); }
KW_ALL(cudaDeviceSynchronize, cuCtxSynchronize, hipDeviceSynchronize, synchronize_device)
KW_EXPORT(runtime, cudaThreadSynchronize, synchronize_device)
KW_HIP(hipCtxSynchronize, synchronize_device)

void reset_primary(int device) { machine().reset(machine().primary_context(device)); }
KW_DRIVER(cuDevicePrimaryCtxReset_v2, reset_primary)

void reset_device() { reset_primary(context_in_any_state().device); }
KW_RUNTIMES(cudaDeviceReset, hipDeviceReset, reset_device)
KW_EXPORT(runtime, cudaThreadExit, reset_device)

void retain_primary(CUcontext* handle, int device) {
  Context& context = machine().primary_context(device);
  give(handle, &context);
  context.is_active = true;
  ++context.retains;
}
KW_DRIVER(cuDevicePrimaryCtxRetain, retain_primary)
KW_HIP(hipDevicePrimaryCtxRetain, retain_primary)

void release_primary(int device) {
  Context& context = machine().primary_context(device);
  require(context.retains > 0, Code::invalid_context);
  if (--context.retains == 0 && !context.is_used_by_runtime) machine().reset(context);
}
KW_DRIVER(cuDevicePrimaryCtxRelease_v2, release_primary)
KW_HIP(hipDevicePrimaryCtxRelease, release_primary)

void get_primary_state(int device, unsigned* flags, int* active) {
  give(flags, machine().primary_context(device).flags);
  give(active, machine().primary_context(device).is_active);
}
KW_DRIVER(cuDevicePrimaryCtxGetState, get_primary_state)

void set_primary_flags(int device, unsigned flags) {
  machine().primary_context(device).flags = flags;
}
KW_DRIVER(cuDevicePrimaryCtxSetFlags_v2, set_primary_flags)

void set_flags(unsigned flags) { machine().context().flags = flags; }
KW_RUNTIMES(cudaSetDeviceFlags, hipSetDeviceFlags, set_flags)

void get_flags(unsigned* flags) { give(flags, machine().context().flags); }
KW_CUDA(cudaGetDeviceFlags, cuCtxGetFlags, get_flags)

void push_context(CUcontext context) {
  require(context != nullptr);
  this_thread().contexts.push_back(&context_or_current(context));
}
KW_DRIVER(cuCtxPushCurrent_v2, push_context)
KW_HIP(hipCtxPushCurrent, push_context)

void pop_context(CUcontext* context) {
  require(!this_thread().contexts.empty(), Code::invalid_context);
  give_if_asked(context, this_thread().contexts.back());
  this_thread().contexts.pop_back();
}
KW_DRIVER(cuCtxPopCurrent_v2, pop_context)
KW_HIP(hipCtxPopCurrent, pop_context)

void create_context(CUcontext* context, unsigned flags, int device) {
  give(context, &machine().add_context(device, flags));
  push_context(*context);
}
KW_EXPORT(driver, cuCtxCreate_v2, create_context)
KW_HIP(hipCtxCreate, create_context)

void create_context_3(CUcontext* context, void* /*affinity*/, int /*count*/, unsigned flags,
                      int device) {
  create_context(context, flags, device);
}
KW_EXPORT(driver, cuCtxCreate_v3, create_context_3)

void create_context_4(CUcontext* context, void* /*parameters*/, unsigned flags, int device) {
  create_context(context, flags, device);
}
KW_EXPORT(driver, cuCtxCreate_v4, create_context_4)

void destroy_context(CUcontext handle) {
  require(handle != nullptr);
  Context& context = context_or_current(handle);
  require(!context.is_primary, Code::invalid_context);
  machine().reset(context);
  std::erase(this_thread().contexts, &context);
  machine().contexts.destroy(handle);
}
KW_DRIVER(cuCtxDestroy_v2, destroy_context)
KW_HIP(hipCtxDestroy, destroy_context)

void set_context(CUcontext context) {
  machine().make_current(context == nullptr ? nullptr : &context_or_current(context));
}
KW_DRIVER(cuCtxSetCurrent, set_context)
KW_HIP(hipCtxSetCurrent, set_context)

void get_context(CUcontext* context) {
  give(context, this_thread().contexts.empty() ? nullptr : this_thread().contexts.back());
}
KW_DRIVER(cuCtxGetCurrent, get_context)
KW_HIP(hipCtxGetCurrent, get_context)

void get_context_id(CUcontext context, unsigned long long* id) {
  give(id, context_or_current(context).legacy.lane);
}
KW_DRIVER(cuCtxGetId, get_context_id)

void get_api_version(CUcontext context, unsigned* version) {
  context_or_current(context);
  give(version, 3020);
}
KW_DRIVER(cuCtxGetApiVersion, get_api_version)

void get_limit(std::size_t* value, int limit) {
  constexpr int kSharedMemorySize = 7;
  const Context& context = machine().context();
  const Target& target = machine().target(context.device);
  std::map<int, std::size_t> limits = context.limits;
  limits.insert({{cudaLimitStackSize, 1024},
                 {cudaLimitPrintfFifoSize, 1 << 20},
                 {cudaLimitMallocHeapSize, 8 << 20},
                 {cudaLimitDevRuntimePendingLaunchCount, 2048},
                 {cudaLimitMaxL2FetchGranularity, 64},
                 {cudaLimitPersistingL2CacheSize, target.l2_bytes / 16 * 3},
                 {kSharedMemorySize, target.shared_bytes_per_block}});
  require(limits.contains(limit), Code::unsupported_limit);
  give(value, limits.at(limit));
}
KW_ALL(cudaDeviceGetLimit, cuCtxGetLimit, hipDeviceGetLimit, get_limit)

void set_limit(int limit, std::size_t value) {
  std::size_t before = 0;
  get_limit(&before, limit);
  machine().context().limits[limit] = value;
}
KW_ALL(cudaDeviceSetLimit, cuCtxSetLimit, hipDeviceSetLimit, set_limit)

// There are no caches, and no profiler.
void need_context() { machine().context(); }
KW_CUDA(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, need_context)
KW_EXPORT(runtime, cudaProfilerStart, need_context)
KW_EXPORT(runtime, cudaProfilerStop, need_context)
KW_EXPORT(driver, cuProfilerStart, need_context)
KW_EXPORT(driver, cuProfilerStop, need_context)

void set_cache_preference(int /*preference*/) { need_context(); }
KW_ALL(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, hipDeviceSetCacheConfig, set_cache_preference)
KW_EXPORT(runtime, cudaDeviceSetSharedMemConfig, set_cache_preference)

void get_cache_preference(int* preference) { give(preference, 0); }
KW_CUDA(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, get_cache_preference)

void can_access_peer(int* can, int device, int peer) {
  machine().target(device);
  machine().target(peer);
  give(can, device != peer);
}
KW_ALL(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, hipDeviceCanAccessPeer, can_access_peer)

void enable_peer(int peer, unsigned flags) {
  machine().target(peer);
  require(peer != machine().context().device, Code::peer_unsupported);
  require(flags == 0);
  require(machine().context().peers.insert(peer).second, Code::peer_enabled);
}
KW_RUNTIMES(cudaDeviceEnablePeerAccess, hipDeviceEnablePeerAccess, enable_peer)

void disable_peer(int peer) {
  require(machine().context().peers.erase(peer) != 0, Code::peer_not_enabled);
}
KW_RUNTIMES(cudaDeviceDisablePeerAccess, hipDeviceDisablePeerAccess, disable_peer)

void enable_peer_context(CUcontext peer, unsigned flags) {
  enable_peer(context_or_current(peer).device, flags);
}
KW_DRIVER(cuCtxEnablePeerAccess, enable_peer_context)

void disable_peer_context(CUcontext peer) { disable_peer(context_or_current(peer).device); }
KW_DRIVER(cuCtxDisablePeerAccess, disable_peer_context)

}  // namespace

extern "C" void kw_use_cuda_12() { machine().has_cuda_12_runtime = true; }

}  // namespace kw::libraries
