#include <fmt/core.h>

#include <cstring>

#include "emulator/execute/global_memory.h"
#include "emulator/libraries/calls/entry.h"
#include "support/arithmetic.h"

namespace kw::libraries {
namespace {

AllocationPtr allocate_as(MemoryKind kind, void** pointer, std::size_t bytes, unsigned flags = 0) {
  Context& context = machine().context();
  give(pointer, nullptr);
  if (bytes == 0) return nullptr;
  const AllocationPtr allocation = machine().memory.allocate(kind, bytes, context.device, &context);
  allocation->flags = flags;
  *pointer = allocation->data;
  return allocation;
}

void allocate_device(void** pointer, std::size_t bytes) {
  machine().context();
  machine().forbid_in_capture();
  require(bytes != 0 || current_call().api != Api::driver);
  allocate_as(MemoryKind::device, pointer, bytes);
}
KW_ALL(cudaMalloc, cuMemAlloc_v2, hipMalloc, allocate_device)

void allocate_rows(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  give(pitch, round_up(width, 512));
  require(height == 0 || *pitch <= SIZE_MAX / height, Code::out_of_memory);
  allocate_device(pointer, *pitch * height);
}
KW_RUNTIMES(cudaMallocPitch, hipMallocPitch, allocate_rows)

void allocate_rows_of(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height,
                      unsigned element_bytes) {
  require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  allocate_rows(pointer, pitch, width, height);
}
KW_DRIVER(cuMemAllocPitch_v2, allocate_rows_of)

void allocate_slices(cudaPitchedPtr* slices, cudaExtent extent) {
  give(slices, cudaPitchedPtr{nullptr, 0, extent.width, extent.height});
  allocate_rows(&slices->ptr, &slices->pitch, extent.width, extent.height * extent.depth);
}
KW_RUNTIMES(cudaMalloc3D, hipMalloc3D, allocate_slices)

void allocate_managed(void** pointer, std::size_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  machine().forbid_in_capture();
  allocate_as(MemoryKind::managed, pointer, bytes);
}
KW_ALL(cudaMallocManaged, cuMemAllocManaged, hipMallocManaged, allocate_managed)

void allocate_pinned_with(void** pointer, std::size_t bytes, unsigned flags) {
  machine().forbid_in_capture();
  allocate_as(MemoryKind::pinned, pointer, bytes, flags);
}
KW_ALL(cudaHostAlloc, cuMemHostAlloc, hipHostMalloc, allocate_pinned_with)
KW_HIP(hipHostAlloc, allocate_pinned_with)

void allocate_pinned(void** pointer, std::size_t bytes) { allocate_pinned_with(pointer, bytes, 0); }
KW_ALL(cudaMallocHost, cuMemAllocHost_v2, hipMallocHost, allocate_pinned)

/// Reports and refuses any pointer but the start of a live allocation of that side.
AllocationPtr allocation_to_free(void* pointer, bool on_host) {
  Machine& gpu = machine();
  AllocationPtr allocation = gpu.memory.near(pointer);
  std::string_view kind = hosting::kInvalidFree;
  std::string problem;
  if (!allocation || allocation->kind == MemoryKind::registered) {
    problem = fmt::format("address {}, which no call has allocated,", pointer);
  } else if (allocation->data != pointer) {
    problem = fmt::format("offset {} of {}", static_cast<std::byte*>(pointer) - allocation->data,
                          allocation->name);
  } else if (allocation->freed != nullptr) {
    kind = hosting::kDoubleFree;
    problem = allocation->name + ", which has been freed already,";
  } else if (allocation->is_variable) {
    problem = allocation->name;
  } else if (allocation->is_on_host() != on_host && (on_host || current_call().api != Api::hip)) {
    problem =
        fmt::format("{}, which is {} memory,", allocation->name, on_host ? "device" : "pinned");
  } else {
    return allocation;
  }
  gpu.journal.fail(kind, gpu.memory.with_origins(
                             fmt::format("{} is given to {}", problem, gpu.journal.this_call())));
  refuse(Code::invalid_value);
}

template <bool on_host>
void free_now(void* pointer) {
  Machine& gpu = machine();
  Context& context = gpu.context();
  if (pointer == nullptr) return;
  gpu.forbid_in_capture();
  const AllocationPtr allocation = allocation_to_free(pointer, on_host);
  // It waits for the device, unless the memory is stream-ordered.
  if (allocation->is_pooled) {
    gpu.conflicts.add_free(*allocation, {{}, Clock()});
  } else {
    gpu.timeline.host_waits(context.all);
  }
  gpu.memory.release(allocation);
}
KW_ALL(cudaFree, cuMemFree_v2, hipFree, free_now<false>)
KW_ALL(cudaFreeHost, cuMemFreeHost, hipHostFree, free_now<true>)
KW_HIP(hipFreeHost, free_now<true>)

void allocate_in_order(void** pointer, std::size_t bytes, CUstream handle) {
  Stream& stream = machine().stream(handle);
  const AllocationPtr allocation = allocate_as(MemoryKind::device, pointer, bytes);
  if (!allocation) return;
  allocation->is_pooled = true;
  machine().submit(stream, Lifetime{allocation, true});
}
KW_ALL(cudaMallocAsync, cuMemAllocAsync, hipMallocAsync, allocate_in_order)

void free_in_order(void* pointer, CUstream handle) {
  Stream& stream = machine().stream(handle);
  if (pointer != nullptr)
    machine().submit(stream, Lifetime{allocation_to_free(pointer, false), false});
}
KW_ALL(cudaFreeAsync, cuMemFreeAsync, hipFreeAsync, free_in_order)

/// Every allocation has addresses of its own, so a pool is only its attributes.
struct Pool {
  std::map<int, std::uint64_t> attributes;
};

Handles<Pool>& pools() {
  static auto* const all = new Handles<Pool>;
  return *all;
}

void create_pool(CUmemoryPool* pool, const void* /*properties*/) { give(pool, &pools().make()); }
KW_ALL(cudaMemPoolCreate, cuMemPoolCreate, hipMemPoolCreate, create_pool)

void destroy_pool(CUmemoryPool pool) { pools().destroy(pool, Code::invalid_value); }
KW_ALL(cudaMemPoolDestroy, cuMemPoolDestroy, hipMemPoolDestroy, destroy_pool)

template <bool is_default>
CUmemoryPool& pool_of(int device) {
  static auto* const by_device = new std::map<int, CUmemoryPool>;
  machine().target(device);
  CUmemoryPool& pool = (*by_device)[device];
  if (pools().find(pool) != nullptr) return pool;
  if constexpr (is_default) {
    create_pool(&pool, nullptr);
    return pool;
  } else {
    return pool = pool_of<true>(device);
  }
}

template <bool is_default>
void get_pool(CUmemoryPool* pool, int device) {
  give(pool, pool_of<is_default>(device));
}
KW_ALL(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, hipDeviceGetDefaultMemPool,
       get_pool<true>)
KW_ALL(cudaDeviceGetMemPool, cuDeviceGetMemPool, hipDeviceGetMemPool, get_pool<false>)

void set_pool(int device, CUmemoryPool pool) {
  pools().at(pool, Code::invalid_value);
  pool_of<false>(device) = pool;
}
KW_CUDA(cudaDeviceSetMemPool, cuDeviceSetMemPool, set_pool)

std::size_t pool_attribute_bytes(int attribute) {
  return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(std::uint64_t);
}

void set_pool_attribute(CUmemoryPool pool, int attribute, void* value) {
  require(value != nullptr);
  std::memcpy(&pools().at(pool, Code::invalid_value).attributes[attribute], value,
              pool_attribute_bytes(attribute));
}
KW_ALL(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, hipMemPoolSetAttribute, set_pool_attribute)

void get_pool_attribute(CUmemoryPool pool, int attribute, void* value) {
  require(value != nullptr);
  if (attribute > CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) kw_lacks("a memory pool's statistics");
  const bool is_switch = attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
  auto& attributes = pools().at(pool, Code::invalid_value).attributes;
  std::memcpy(value, &attributes.try_emplace(attribute, is_switch ? 1 : 0).first->second,
              pool_attribute_bytes(attribute));
}
KW_CUDA(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, get_pool_attribute)

void trim_pool(CUmemoryPool pool, std::size_t /*keep*/) { pools().at(pool, Code::invalid_value); }
KW_CUDA(cudaMemPoolTrimTo, cuMemPoolTrimTo, trim_pool)

void open_pool(CUmemoryPool pool, const void* /*devices*/, std::size_t /*count*/) {
  trim_pool(pool, 0);
}
KW_CUDA(cudaMemPoolSetAccess, cuMemPoolSetAccess, open_pool)

void allocate_from_pool(void** pointer, std::size_t bytes, CUmemoryPool pool, CUstream stream) {
  pools().at(pool, Code::invalid_value);
  allocate_in_order(pointer, bytes, stream);
}
KW_ALL(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync, hipMallocFromPoolAsync, allocate_from_pool)

void register_host(void* pointer, std::size_t bytes, unsigned flags) {
  Context& context = machine().context();
  require(pointer != nullptr && bytes != 0);
  machine().memory.adopt(pointer, bytes, context.device, &context)->flags = flags;
}
KW_ALL(cudaHostRegister, cuMemHostRegister_v2, hipHostRegister, register_host)

void unregister_host(void* pointer) {
  const AllocationPtr allocation = machine().memory.at(pointer);
  require(allocation && allocation->kind == MemoryKind::registered, Code::not_registered);
  machine().timeline.host_waits(machine().context().all);
  machine().memory.release(allocation);
}
KW_ALL(cudaHostUnregister, cuMemHostUnregister, hipHostUnregister, unregister_host)

const Allocation& live_allocation(const void* pointer, Code otherwise = Code::invalid_value) {
  const AllocationPtr allocation = machine().memory.at(pointer);
  require(allocation != nullptr, otherwise);
  return *allocation;
}

void get_mapped_pointer(void** mapped, void* pointer, unsigned flags) {
  require(flags == 0 && live_allocation(pointer).kind != MemoryKind::device);
  give(mapped, pointer);
}
KW_ALL(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer,
       get_mapped_pointer)

void get_host_flags(unsigned* flags, void* pointer) {
  require(live_allocation(pointer).is_on_host());
  give(flags, live_allocation(pointer).flags | cudaHostAllocMapped);
}
KW_CUDA(cudaHostGetFlags, cuMemHostGetFlags, get_host_flags)

void get_free_memory(std::size_t* free, std::size_t* total) {
  machine().context();
  give_if_asked(total, emulator::GlobalMemory::capacity());
  give_if_asked(free, emulator::GlobalMemory::capacity() - machine().memory.allocated_bytes());
}
KW_ALL(cudaMemGetInfo, cuMemGetInfo_v2, hipMemGetInfo, get_free_memory)

void get_address_range(void** start, std::size_t* bytes, void* pointer) {
  const Allocation& allocation = live_allocation(pointer, Code::not_found);
  give_if_asked(start, allocation.data);
  give_if_asked(bytes, allocation.bytes);
}
KW_DRIVER(cuMemGetAddressRange_v2, get_address_range)
KW_HIP(hipMemGetAddressRange, get_address_range)

void describe_pointer(cudaPointerAttributes* is, void* pointer) {
  require(is != nullptr);
  machine().context();
  const AllocationPtr allocation = machine().memory.at(pointer);
  // Field by field, since the struct has grown.
  is->type = cudaMemoryTypeUnregistered;
  is->device = allocation ? allocation->device : cudaInvalidDeviceId;
  is->devicePointer = allocation ? pointer : nullptr;
  is->hostPointer = allocation && allocation->kind == MemoryKind::device ? nullptr : pointer;
  if (!allocation) return;
  is->type = allocation->is_on_host() ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
  if (allocation->kind == MemoryKind::managed) is->type = cudaMemoryTypeManaged;
}
KW_RUNTIME(cudaPointerGetAttributes, describe_pointer)

/// Zeros if `allocation` is null.
void give_pointer_attribute(void* value, int attribute, const Allocation* allocation,
                            void* pointer) {
  const Allocation none;
  const Allocation& is = allocation == nullptr ? none : *allocation;
  if (allocation == nullptr) pointer = nullptr;
  const auto answer = [&]<class T>(T result) { give(static_cast<T*>(value), result); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return answer(is.owner);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      if (allocation == nullptr) return answer(0);
      return answer(is.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return answer(pointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return answer(is.kind == MemoryKind::device ? nullptr : pointer);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return answer(is.kind == MemoryKind::managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return answer(is.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return answer(is.data);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return answer(is.bytes);
    default:
      kw_lacks(fmt::format("attribute {} of a pointer", attribute).c_str());
  }
}

void get_pointer_attribute(void* value, int attribute, void* pointer) {
  give_pointer_attribute(value, attribute, &live_allocation(pointer), pointer);
}
KW_DRIVER(cuPointerGetAttribute, get_pointer_attribute)

void get_pointer_attributes(unsigned count, const int* attributes, void** values, void* pointer) {
  for (unsigned index = 0; index < count; ++index)
    give_pointer_attribute(values[index], attributes[index], machine().memory.at(pointer).get(),
                           pointer);
}
KW_DRIVER(cuPointerGetAttributes, get_pointer_attributes)

// Managed memory never moves, so hints only need to be about some.
void require_managed(void* pointer, std::size_t bytes) {
  const Allocation& allocation = live_allocation(pointer);
  require(allocation.kind == MemoryKind::managed &&
          allocation.contains(reinterpret_cast<std::uint64_t>(pointer), bytes));
}

void prefetch_to(void* pointer, std::size_t bytes, CUmemLocation /*place*/, unsigned /*flags*/,
                 CUstream stream) {
  machine().stream(stream);
  require_managed(pointer, bytes);
}
KW_EXPORT(runtime, cudaMemPrefetchAsync_v2, prefetch_to)
KW_EXPORT(driver, cuMemPrefetchAsync_v2, prefetch_to)

void prefetch(void* pointer, std::size_t bytes, int /*device*/, CUstream stream) {
  prefetch_to(pointer, bytes, {}, 0, stream);
}
#undef cuMemPrefetchAsync
KW_EXPORT(driver, cuMemPrefetchAsync, prefetch)
KW_HIP(hipMemPrefetchAsync, prefetch)

/// The place is a device's number or a struct, in one register either way.
void advise(void* pointer, std::size_t bytes, int /*advice*/, std::uint64_t /*place*/) {
  require_managed(pointer, bytes);
}
#undef cuMemAdvise
KW_EXPORT(runtime, cudaMemAdvise, advise)
KW_EXPORT(runtime, cudaMemAdvise_v2, advise)
KW_EXPORT(driver, cuMemAdvise, advise)
KW_EXPORT(driver, cuMemAdvise_v2, advise)
KW_HIP(hipMemAdvise, advise)

void attach(CUstream stream, void* pointer, std::size_t bytes, unsigned /*flags*/) {
  prefetch_to(pointer, bytes, {}, 0, stream);
}
KW_CUDA(cudaStreamAttachMemAsync, cuStreamAttachMemAsync, attach)

}  // namespace
}  // namespace kw::libraries
