#include "runtime/cuda/cuda_device.h"

#include <fmt/core.h>

#include <array>

#include "ir/tensor_map.h"
#include "kernwright/error.h"
#include "runtime/compile/compiler.h"
#include "runtime/cuda/capture.h"
#include "runtime/cuda/cuda_links.h"
#include "runtime/cuda/cuda_module.h"
#include "runtime/cuda/cupti_counters.h"
#include "runtime/cuda/driver.h"
#include "runtime/device/gpu_fill.h"
#include "runtime/device/gpu_model.h"

namespace kw {
namespace {

constexpr int kFirstOverlappingCapability = 90;

void require_available(const CudaDriver& driver, CUresult result, int ordinal) {
  if (result == CUDA_SUCCESS) return;
  throw UnavailableError(fmt::format("cannot use cuda:{}: {}", ordinal, driver.describe(result)));
}

DeviceInfo query_device(const CudaDriver& driver, int ordinal) {
  CUdevice device = 0;
  std::array<char, 256> name{};
  std::size_t memory_bytes = 0;
  require_available(driver, driver.device_get(&device, ordinal), ordinal);
  require_available(driver, driver.device_name(name.data(), name.size() - 1, device), ordinal);
  require_available(driver, driver.device_memory(&memory_bytes, device), ordinal);
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    require_available(driver, driver.device_attribute(&value, attribute, device), ordinal);
    return value;
  };

  const std::string arch = fmt::format("sm_{}{}", get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                       get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  const Target* model = known_model(name.data(), arch);
  Target target = {
      .name = model != nullptr ? model->name : arch,
      .arch = arch,
      .dialect = Dialect::cuda,
      .warp_width = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .sm_count = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .threads_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .blocks_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .max_block_threads = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .registers_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .shared_bytes_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .max_cluster_blocks = get(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) ? kPortableClusterBlocks : 1,
      .l2_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .memory_bandwidth = peak_bandwidth(get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
                                         get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH))};
  // Larger clusters are not portable, so only a whole card of a known model gets them.
  if (model != nullptr && model->sm_count == target.sm_count && target.max_cluster_blocks > 1) {
    target.max_cluster_blocks = model->max_cluster_blocks;
  }
  return {DeviceKind::cuda,
          ordinal,
          name.data(),
          std::move(target),
          static_cast<std::int64_t>(memory_bytes),
          get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)};
}

class CudaDevice final : public DeviceBackend {
 public:
  CudaDevice(const DeviceInfo& device, const Target& target)
      : info_(device), capability_(device.target.compute_capability()) {
    info_.target = target;
    // The primary context is the one that the caller's own pointers and streams belong to. It is
    // kept until the process ends, as CUDA's runtime keeps it, since making it again is slow.
    CUdevice handle = 0;
    require_available(driver_, driver_.device_get(&handle, info_.ordinal), info_.ordinal);
    require_available(driver_, driver_.context_retain(&context_, handle), info_.ordinal);
    counters_ = make_cupti_counters(info_, context_);
    links_ = make_cuda_links(driver_, handle, context_);
  }

  ~CudaDevice() override { free_leftovers(driver_); }

  const DeviceInfo& info() const override { return info_; }

  Binary compile(const Program& program) override {
    const int wanted = program.target.compute_capability();
    if (wanted == 0 || wanted > capability_) {
      throw InputError(fmt::format("{} (sm_{}) cannot run code for {}", info_.name, capability_,
                                   program.target.arch));
    }
    // A cubin runs only within its own generation, and the driver compiles PTX that we are given.
    const bool given = program.foreign && program.foreign->is_compiled();
    return compile_program(program, /*ptx=*/given || wanted / 10 != capability_ / 10).binary;
  }

  std::unique_ptr<Module> load(const Binary& binary) override {
    free_leftovers(driver_);
    const RelaxedCapture relaxed(driver_);
    return std::make_unique<CudaModule>(driver_, context_, binary);
  }

  void launch(KernelHandle kernel, const LaunchShape& shape, void** arguments,
              StreamHandle stream) override {
    const ContextScope scope(driver_, context_);
    LaunchShape supported = shape;
    if (info_.target.compute_capability() < kFirstOverlappingCapability) {
      supported.dependence = Dependence::serial;
    }
    static_cast<CudaKernel*>(kernel)->launch(supported, arguments, static_cast<CUstream>(stream));
  }

  Counters* counters() override { return counters_.get(); }
  Links* links() override { return links_.get(); }

  void* allocate(std::size_t bytes) override {
    free_leftovers(driver_);
    return allocate_beside_captures(bytes);
  }

  void release_later(void* memory) noexcept override { free_later(context_, address(memory)); }

  std::uint64_t capture_of(StreamHandle stream) override {
    if (stream == nullptr) return 0;
    const ContextScope scope(driver_, context_);
    return capture_id(driver_, static_cast<CUstream>(stream));
  }

  void* allocate_for_graph(std::size_t bytes, StreamHandle stream) override {
    const std::shared_ptr<void> memory(
        allocate_beside_captures(bytes),
        [context = context_](void* at) { free_later(context, address(at)); });
    const ContextScope scope(driver_, context_);
    retain_in_graph(driver_, static_cast<CUstream>(stream), memory);
    return memory.get();
  }

  void keep_for_graph(const std::shared_ptr<Module>& module, StreamHandle stream) override {
    const ContextScope scope(driver_, context_);
    retain_in_graph(driver_, static_cast<CUstream>(stream), module);
  }

  void release(void* memory) noexcept override {
    const ContextScope scope(driver_, context_);
    driver_.release(address(memory));
  }

  void* allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    call("allocating pinned memory", driver_.allocate_pinned, &memory, bytes,
         CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    return memory;
  }

  void release_pinned(void* memory) noexcept override {
    const ContextScope scope(driver_, context_);
    driver_.release_pinned(memory);
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    call("copying to the device", driver_.upload, address(to), from, bytes);
    // A copy from pageable memory returns once it is staged.
    synchronize(nullptr);
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) call("copying from the device", driver_.download, to, address(from), bytes);
  }

  void fill(void* to, Scalar value, std::size_t count, StreamHandle handle) override {
    auto* const stream = static_cast<CUstream>(handle);
    const auto set = [&](void* start, std::uint32_t bits, int width, std::size_t elements) {
      const auto with = [&](auto function) {
        call("filling memory", function, address(start), bits, elements, stream);
      };
      if (width == 1) with(driver_.set8);
      if (width == 2) with(driver_.set16);
      if (width == 4) with(driver_.set32);
    };
    fill_on_gpu(to, value, count, set, [&](void* start, void* from, std::size_t bytes) {
      copy(start, from, bytes, stream);
    });
  }

  void copy(void* to, void* from, std::size_t bytes, StreamHandle stream) override {
    call("copying on the device", driver_.copy, address(to), address(from), bytes,
         static_cast<CUstream>(stream));
  }

  void encode_tensor_map(void* map) override {
    if (driver_.encode_tensor_map == nullptr) {
      throw UnavailableError("this CUDA driver has no tensor maps");
    }
    const TensorMap ours = *static_cast<const TensorMap*>(map);
    std::array<cuuint64_t, TensorMap::kMostAxes> extents = {};
    std::ranges::copy(ours.extents, extents.begin());
    call("encoding a tensor map", driver_.encode_tensor_map, static_cast<CUtensorMap*>(map),
         static_cast<CUtensorMapDataType>(ours.driver_data_type()), ours.last_axis + 1,
         std::bit_cast<void*>(ours.address), extents.data(), ours.strides.data(), ours.box.data(),
         ours.steps.data(), static_cast<CUtensorMapInterleave>(ours.interleave),
         static_cast<CUtensorMapSwizzle>(ours.swizzle), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
         static_cast<CUtensorMapFloatOOBfill>(ours.fills_nan));
  }

  StreamHandle create_stream() override {
    CUstream stream = nullptr;
    call("creating a stream", driver_.stream_create, &stream, CU_STREAM_DEFAULT);
    return stream;
  }

  void destroy_stream(StreamHandle stream) noexcept override {
    const ContextScope scope(driver_, context_);
    // A new stream may get the same handle, and with it the scratch of work still queued here.
    driver_.stream_synchronize(static_cast<CUstream>(stream));
    driver_.stream_destroy(static_cast<CUstream>(stream));
  }

  void synchronize(StreamHandle stream) override {
    call("running on the device", driver_.stream_synchronize, static_cast<CUstream>(stream));
  }

  void* create_event() override {
    CUevent event = nullptr;
    call("creating an event", driver_.event_create, &event, CU_EVENT_DEFAULT);
    return event;
  }

  void destroy_event(void* event) noexcept override {
    const ContextScope scope(driver_, context_);
    driver_.event_destroy(static_cast<CUevent>(event));
  }

  void record_event(void* event, StreamHandle stream) override {
    call("recording an event", driver_.event_record, static_cast<CUevent>(event),
         static_cast<CUstream>(stream));
  }

  double elapsed_us(void* start, void* end) override {
    for (void* event : {start, end}) {
      call("running on the device", driver_.event_synchronize, static_cast<CUevent>(event));
    }
    float milliseconds = 0;
    call("timing two events", driver_.event_elapsed, &milliseconds, static_cast<CUevent>(start),
         static_cast<CUevent>(end));
    return 1e3 * milliseconds;
  }

 private:
  void* allocate_beside_captures(std::size_t bytes) const {
    const RelaxedCapture relaxed(driver_);
    CUdeviceptr memory = 0;
    call(fmt::format("allocating {} bytes on {}", bytes, info_.name), driver_.allocate, &memory,
         bytes);
    return reinterpret_cast<void*>(memory);
  }

  template <class Function, class... Arguments>
  void call(std::string_view action, Function function, Arguments... arguments) const {
    const ContextScope scope(driver_, context_);
    driver_.require(function(arguments...), action);
  }

  const CudaDriver& driver_ = CudaDriver::get();
  DeviceInfo info_;
  int capability_;
  std::unique_ptr<Links> links_;
  CUcontext context_ = nullptr;
  std::unique_ptr<Counters> counters_;
};

}  // namespace

std::vector<DeviceInfo> list_cuda_devices() {
  const CudaDriver& driver = CudaDriver::get();
  int count = 0;
  if (driver.device_count(&count) != CUDA_SUCCESS || count == 0) {
    throw UnavailableError("NVIDIA's driver found no GPU");
  }
  std::vector<DeviceInfo> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    devices[ordinal] = query_device(driver, ordinal);
  }
  return devices;
}

std::unique_ptr<DeviceBackend> open_cuda_device(const DeviceInfo& device, const Target& target) {
  return std::make_unique<CudaDevice>(device, target);
}

}  // namespace kw
