#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/program.h"
#include "runtime/device/binary.h"
#include "runtime/device/run_checker.h"

namespace kw {

class Counters;
class Links;

enum class DeviceKind : std::uint8_t { cuda, hip, emulator };

struct DeviceInfo {
  DeviceKind kind = DeviceKind::emulator;
  int ordinal = 0;
  std::string name;
  Target target;
  std::int64_t memory_bytes = 0;
  /// The SMs' highest clock; zero if it is not known.
  int peak_clock_khz = 0;
};

/// A CUstream or hipStream_t, ours or the caller's. Null is the default stream.
using StreamHandle = void*;
/// A device's own handle for one kernel of a module. It lives as long as the module.
using KernelHandle = void*;

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  Dependence dependence = Dependence::serial;
  bool cooperative = false;
};

inline LaunchShape shape_of(const Launch& launch) {
  return {launch.grid,       launch.block,      launch.cluster, launch.dynamic_shared_bytes,
          launch.dependence, launch.cooperative};
}

/// What a kernel itself asks of its launches.
struct KernelLimits {
  /// Zero if it sets no limit of its own.
  std::uint64_t max_threads = 0;
  std::optional<Dim3> required_block = {};
  std::optional<Dim3> required_cluster = {};
  std::uint64_t static_shared_bytes = 0;
};

/// Loaded device code.
class Module {
 public:
  virtual ~Module() = default;
  /// Throws InputError if the module has no such kernel.
  virtual KernelHandle kernel(const std::string& name) = 0;
  /// The bytes of each of the kernel's parameters, where the device can tell.
  virtual std::optional<std::vector<std::size_t>> parameter_sizes(KernelHandle /*kernel*/) {
    return std::nullopt;
  }
  /// For a device whose binaries do not say.
  virtual std::optional<KernelLimits> limits(const std::string& /*kernel*/) { return std::nullopt; }
};

/// One GPU, or the emulator. A fault in a kernel throws ExecutionError from `launch` or from a
/// later call. runtime/device/handles.h has the owning wrappers for memory, streams and events.
class DeviceBackend {
 public:
  virtual ~DeviceBackend() = default;

  virtual const DeviceInfo& info() const = 0;

  /// Compiles the program's source for this device, through the disk cache.
  virtual Binary compile(const Program& program) = 0;
  virtual std::unique_ptr<Module> load(const Binary& binary) = 0;
  /// `arguments` points to each of the kernel's arguments in turn.
  virtual void launch(KernelHandle kernel, const LaunchShape& shape, void** arguments,
                      StreamHandle stream) = 0;

  /// Turns the TensorMap at `map` into what this device's kernels take.
  virtual void encode_tensor_map(void* /*map*/) {}

  /// Null on a device that cannot watch each access, as a GPU cannot.
  virtual std::unique_ptr<RunChecker> checker(const std::vector<CheckedBuffer>& /*buffers*/) {
    return nullptr;
  }

  /// Both live as long as the device, and are null if it has none.
  virtual Counters* counters() { return nullptr; }
  virtual Links* links() { return nullptr; }

  /// Aligned to 256 bytes; `bytes` is not zero. Throws UnavailableError when memory runs out.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// As `release`, but it neither waits nor disturbs a capture, and so may put that off.
  virtual void release_later(void* memory) noexcept { release(memory); }
  /// Not zero while the stream is being captured into a graph, and never the same for two captures.
  virtual std::uint64_t capture_of(StreamHandle /*stream*/) { return 0; }
  /// For such a stream: memory, and a module, that last as long as the graph.
  virtual void* allocate_for_graph(std::size_t /*bytes*/, StreamHandle /*stream*/) {
    return nullptr;
  }
  virtual void keep_for_graph(const std::shared_ptr<Module>& /*module*/, StreamHandle /*stream*/) {}
  /// Host memory that running kernels reach at the same address. Null if the device has none.
  virtual void* allocate_pinned(std::size_t /*bytes*/) { return nullptr; }
  virtual void release_pinned(void* /*memory*/) noexcept {}
  /// Both copies are ordered with the default stream and are complete on return.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  /// Sets `count` elements to `value`.
  virtual void fill(void* to, Scalar value, std::size_t count, StreamHandle stream) = 0;
  /// Within the device, between ranges that do not overlap. `bytes` is not zero.
  virtual void copy(void* to, void* from, std::size_t bytes, StreamHandle stream) = 0;

  virtual StreamHandle create_stream() = 0;
  virtual void destroy_stream(StreamHandle stream) noexcept = 0;
  virtual void synchronize(StreamHandle stream) = 0;

  virtual void* create_event() = 0;
  virtual void destroy_event(void* event) noexcept = 0;
  virtual void record_event(void* event, StreamHandle stream) = 0;
  /// Waits for `end`. The emulator keeps no time, and throws UnavailableError.
  virtual double elapsed_us(void* start, void* end) = 0;
};

}  // namespace kw
