#include "emulator/libraries/calls/transfers.h"

#include <fmt/core.h>

namespace kw::libraries {
namespace {

/// Reports and refuses the host's pageable memory.
void require_on_device(const Rows& rows, const AllocationPtr& allocation) {
  if (allocation) return;
  Journal& journal = machine().journal;
  journal.fail(hosting::kHostPointer,
               fmt::format("address {}, which is not device memory, is given as such to {}",
                           static_cast<void*>(rows.start), journal.this_call()));
  refuse(Code::invalid_value);
}

void require_pitch(const Rows& rows, const Extent& extent) {
  require(extent.height <= 1 || rows.pitch >= extent.width,
          by_api(Code::invalid_pitch, Code::invalid_value));
}

Rows rows_in(const cudaPitchedPtr& slices, const cudaPos& at) {
  const std::uint64_t slice_pitch = slices.pitch * slices.ysize;
  return rows_at(static_cast<char*>(slices.ptr) + at.z * slice_pitch + at.y * slices.pitch + at.x,
                 slices.pitch, slice_pitch);
}

Rows driver_rows(CUmemorytype type, const void* on_host, CUdeviceptr on_device, std::size_t pitch,
                 std::size_t height, const cudaPos& at) {
  if (type == CU_MEMORYTYPE_ARRAY) kw_lacks("CUDA arrays");
  void* start =
      type == CU_MEMORYTYPE_HOST ? const_cast<void*>(on_host) : std::bit_cast<void*>(on_device);
  return rows_in({start, pitch, 0, height}, at);
}

}  // namespace

Transfer make_copy(Rows to, Rows from, Extent extent, int direction) {
  Machine& gpu = machine();
  require(direction >= cudaMemcpyHostToHost && direction <= cudaMemcpyDefault,
          Code::invalid_direction);
  if (extent.empty()) return {};
  require(to.start != nullptr && from.start != nullptr);
  require_pitch(to, extent);
  require_pitch(from, extent);
  const AllocationPtr target = gpu.locate(to, extent, "write");
  const AllocationPtr source = gpu.locate(from, extent, "read");
  if (direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice)
    require_on_device(to, target);
  if (direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice)
    require_on_device(from, source);
  const std::uint64_t apart = std::max(to.start, from.start) - std::min(to.start, from.start);
  if (target && target == source && apart != 0 && apart < extent.width) {
    gpu.journal.fail(emulator::kRace, gpu.memory.with_origins(fmt::format(
                                          "the source and the destination overlap in {}, for {}",
                                          target->name, gpu.journal.this_call())));
  }
  return {to, from, extent, 0, 1, gpu.memory.this_call()};
}

Transfer make_copy(const cudaMemcpy3DParms* copy) {
  require(copy != nullptr);
  if (copy->srcArray != nullptr || copy->dstArray != nullptr) kw_lacks("CUDA arrays");
  return make_copy(rows_in(copy->dstPtr, copy->dstPos), rows_in(copy->srcPtr, copy->srcPos),
                   {copy->extent.width, copy->extent.height, copy->extent.depth}, copy->kind);
}

Transfer make_copy(const CUDA_MEMCPY3D* copy) {
  require(copy != nullptr);
  return make_copy(driver_rows(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstPitch,
                               copy->dstHeight, {copy->dstXInBytes, copy->dstY, copy->dstZ}),
                   driver_rows(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcPitch,
                               copy->srcHeight, {copy->srcXInBytes, copy->srcY, copy->srcZ}),
                   {copy->WidthInBytes, copy->Height, copy->Depth}, cudaMemcpyDefault);
}

Transfer make_fill(Rows to, Extent extent, std::uint64_t pattern, std::uint32_t pattern_bytes) {
  if (extent.empty()) return {};
  require(to.start != nullptr && reinterpret_cast<std::uint64_t>(to.start) % pattern_bytes == 0);
  require_pitch(to, extent);
  require_on_device(to, machine().locate(to, extent, "write"));
  return {to, {}, extent, pattern, pattern_bytes, machine().memory.this_call()};
}

namespace {

/// Whether the call returns only when the transfer is done, by CUDA's "API synchronization
/// behavior". A plain copy from pageable memory counts as done, though its last step may not be.
bool is_awaited(const Transfer& transfer, bool is_async) {
  if (transfer.extent.empty()) return false;
  const AllocationPtr to = machine().memory.at(transfer.to.start);
  const AllocationPtr from = machine().memory.at(transfer.from.start);
  const bool copies = transfer.from.start != nullptr;
  if (is_async) return !to || (copies && to->is_on_host() && (!from || from->is_on_host()));
  const auto on_device = [](const AllocationPtr& side) {
    return side && side->kind == MemoryKind::device;
  };
  return !on_device(to) || (copies && !on_device(from));
}

void submit_transfer(const Transfer& transfer, std::optional<CUstream> handle = std::nullopt) {
  Stream& stream = machine().stream(handle.value_or(nullptr));
  if (transfer.extent.empty()) return;
  machine().submit(stream, transfer);
  if (!stream.capture && is_awaited(transfer, handle.has_value())) machine().synchronize(stream);
}

// Each of these is exported twice: with no `InStream`, and with a CUstream as the last parameter.

template <class... InStream>
void copy_bytes(void* to, const void* from, std::size_t bytes, int direction, InStream... stream) {
  submit_transfer(make_copy(rows_at(to), rows_at(from), {bytes}, direction), stream...);
}
KW_RUNTIMES(cudaMemcpy, hipMemcpy, copy_bytes<>)
KW_RUNTIMES(cudaMemcpyAsync, hipMemcpyAsync, copy_bytes<CUstream>)

void copy_and_wait(void* to, const void* from, std::size_t bytes, int direction, CUstream stream) {
  copy_bytes(to, from, bytes, direction, stream);
  machine().synchronize(machine().stream(stream));
}
KW_HIP(hipMemcpyWithStream, copy_and_wait)

template <int direction, class... InStream>
void copy_one_way(void* to, const void* from, std::size_t bytes, InStream... stream) {
  copy_bytes(to, from, bytes, direction, stream...);
}
#define KW_ONE_WAY(way, direction)                                \
  KW_DRIVER(cuMemcpy##way##_v2, copy_one_way<direction>)          \
  KW_HIP(hipMemcpy##way, copy_one_way<direction>)                 \
  constexpr auto kAsync##way = copy_one_way<direction, CUstream>; \
  KW_DRIVER(cuMemcpy##way##Async_v2, kAsync##way)                 \
  KW_HIP(hipMemcpy##way##Async, kAsync##way)
KW_ONE_WAY(HtoD, cudaMemcpyHostToDevice)
KW_ONE_WAY(DtoH, cudaMemcpyDeviceToHost)
KW_ONE_WAY(DtoD, cudaMemcpyDeviceToDevice)
#undef KW_ONE_WAY
constexpr auto kAsyncAnyWay = copy_one_way<cudaMemcpyDefault, CUstream>;
KW_DRIVER(cuMemcpy, copy_one_way<cudaMemcpyDefault>)
KW_DRIVER(cuMemcpyAsync, kAsyncAnyWay)

template <class Place, class... InStream>
void copy_to_peer(void* to, Place /*there*/, const void* from, Place /*here*/, std::size_t bytes,
                  InStream... stream) {
  copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice, stream...);
}
constexpr auto kAsyncToDevice = copy_to_peer<int, CUstream>;
constexpr auto kAsyncToContext = copy_to_peer<CUcontext, CUstream>;
KW_RUNTIMES(cudaMemcpyPeer, hipMemcpyPeer, copy_to_peer<int>)
KW_RUNTIMES(cudaMemcpyPeerAsync, hipMemcpyPeerAsync, kAsyncToDevice)
KW_DRIVER(cuMemcpyPeer, copy_to_peer<CUcontext>)
KW_DRIVER(cuMemcpyPeerAsync, kAsyncToContext)

template <class... InStream>
void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, int direction, InStream... stream) {
  submit_transfer(
      make_copy(rows_at(to, to_pitch), rows_at(from, from_pitch), {width, height}, direction),
      stream...);
}
KW_RUNTIMES(cudaMemcpy2D, hipMemcpy2D, copy_rows<>)
KW_RUNTIMES(cudaMemcpy2DAsync, hipMemcpy2DAsync, copy_rows<CUstream>)

template <class... InStream>
void copy_driver_rows(const CUDA_MEMCPY2D* copy, InStream... stream) {
  require(copy != nullptr);
  submit_transfer(make_copy(driver_rows(copy->dstMemoryType, copy->dstHost, copy->dstDevice,
                                        copy->dstPitch, 0, {copy->dstXInBytes, copy->dstY, 0}),
                            driver_rows(copy->srcMemoryType, copy->srcHost, copy->srcDevice,
                                        copy->srcPitch, 0, {copy->srcXInBytes, copy->srcY, 0}),
                            {copy->WidthInBytes, copy->Height}, cudaMemcpyDefault),
                  stream...);
}
KW_DRIVER(cuMemcpy2D_v2, copy_driver_rows<>)
KW_DRIVER(cuMemcpy2DUnaligned_v2, copy_driver_rows<>)
KW_DRIVER(cuMemcpy2DAsync_v2, copy_driver_rows<CUstream>)

template <class Copy, class... InStream>
void copy_slices(const Copy* copy, InStream... stream) {
  submit_transfer(make_copy(copy), stream...);
}
constexpr auto kAsyncSlices = copy_slices<cudaMemcpy3DParms, CUstream>;
constexpr auto kAsyncDriverSlices = copy_slices<CUDA_MEMCPY3D, CUstream>;
KW_RUNTIME(cudaMemcpy3D, copy_slices<cudaMemcpy3DParms>)
KW_RUNTIME(cudaMemcpy3DAsync, kAsyncSlices)
KW_DRIVER(cuMemcpy3D_v2, copy_slices<CUDA_MEMCPY3D>)
KW_DRIVER(cuMemcpy3DAsync_v2, kAsyncDriverSlices)

const Allocation& variable_at(const void* symbol) {
  Machine& gpu = machine();
  require(gpu.host_variables.contains(symbol), Code::invalid_symbol);
  const auto& [module, name] = gpu.host_variables.at(symbol);
  const AllocationPtr variable = module->variable(name, gpu.context().site());
  require(variable != nullptr, Code::invalid_symbol);
  return *variable;
}

void get_symbol_address(void** address, const void* symbol) {
  give(address, variable_at(symbol).data);
}
KW_RUNTIME(cudaGetSymbolAddress, get_symbol_address)

void get_symbol_size(std::size_t* bytes, const void* symbol) {
  give(bytes, variable_at(symbol).bytes);
}
KW_RUNTIME(cudaGetSymbolSize, get_symbol_size)

template <class... InStream>
void copy_to_symbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                    int direction, InStream... stream) {
  require(direction != cudaMemcpyDeviceToHost && direction != cudaMemcpyHostToHost,
          Code::invalid_direction);
  copy_bytes(variable_at(symbol).data + offset, from, bytes, direction, stream...);
}
KW_RUNTIME(cudaMemcpyToSymbol, copy_to_symbol<>)
KW_RUNTIME(cudaMemcpyToSymbolAsync, copy_to_symbol<CUstream>)

template <class... InStream>
void copy_from_symbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                      int direction, InStream... stream) {
  require(direction != cudaMemcpyHostToDevice && direction != cudaMemcpyHostToHost,
          Code::invalid_direction);
  copy_bytes(to, variable_at(symbol).data + offset, bytes, direction, stream...);
}
KW_RUNTIME(cudaMemcpyFromSymbol, copy_from_symbol<>)
KW_RUNTIME(cudaMemcpyFromSymbolAsync, copy_from_symbol<CUstream>)

/// `Value` is what the call takes, and its low `bytes` are the pattern.
template <class Value, std::uint32_t bytes, class... InStream>
void fill_rows(void* to, std::size_t pitch, Value value, std::size_t count, std::size_t height,
               InStream... stream) {
  submit_transfer(make_fill(rows_at(to, pitch), {count * bytes, height}, value, bytes), stream...);
}

template <class Value, std::uint32_t bytes, class... InStream>
void fill_row(void* to, Value value, std::size_t count, InStream... stream) {
  fill_rows<Value, bytes>(to, 0, value, count, 1, stream...);
}

#define KW_FILLS(bits, Value)                                                   \
  constexpr auto kFill##bits = fill_row<Value, (bits) / 8>;                     \
  constexpr auto kAsyncFill##bits = fill_row<Value, (bits) / 8, CUstream>;      \
  constexpr auto kFillRows##bits = fill_rows<Value, (bits) / 8>;                \
  constexpr auto kAsyncFillRows##bits = fill_rows<Value, (bits) / 8, CUstream>; \
  KW_DRIVER(cuMemsetD##bits##_v2, kFill##bits)                                  \
  KW_DRIVER(cuMemsetD##bits##Async, kAsyncFill##bits)                           \
  KW_DRIVER(cuMemsetD2D##bits##_v2, kFillRows##bits)                            \
  KW_DRIVER(cuMemsetD2D##bits##Async, kAsyncFillRows##bits)                     \
  KW_HIP(hipMemsetD##bits, kFill##bits)                                         \
  KW_HIP(hipMemsetD##bits##Async, kAsyncFill##bits)
KW_FILLS(8, std::uint8_t)
KW_FILLS(16, std::uint16_t)
KW_FILLS(32, std::uint32_t)
#undef KW_FILLS
constexpr auto kMemset = fill_row<int, 1>;
constexpr auto kAsyncMemset = fill_row<int, 1, CUstream>;
constexpr auto kMemsetRows = fill_rows<int, 1>;
constexpr auto kAsyncMemsetRows = fill_rows<int, 1, CUstream>;
KW_RUNTIMES(cudaMemset, hipMemset, kMemset)
KW_RUNTIMES(cudaMemsetAsync, hipMemsetAsync, kAsyncMemset)
KW_RUNTIMES(cudaMemset2D, hipMemset2D, kMemsetRows)
KW_RUNTIMES(cudaMemset2DAsync, hipMemset2DAsync, kAsyncMemsetRows)

template <class... InStream>
void fill_slices(cudaPitchedPtr to, int value, cudaExtent extent, InStream... stream) {
  submit_transfer(make_fill(rows_in(to, {}), {extent.width, extent.height, extent.depth}, value, 1),
                  stream...);
}
KW_RUNTIME(cudaMemset3D, fill_slices<>)
KW_RUNTIME(cudaMemset3DAsync, fill_slices<CUstream>)

}  // namespace
}  // namespace kw::libraries
