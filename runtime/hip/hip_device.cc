#include "runtime/hip/hip_device.h"
#include "runtime/device/launch_checks.h"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "kernwright/error.h"
#include "runtime/compile/compiler.h"
#include "runtime/device/gpu_fill.h"
#include "runtime/hip/hip_api.h"
#include "runtime/hip/hip_counters.h"
#include "runtime/hip/hip_links.h"
#include "runtime/hip/hip_query.h"

namespace kw {
namespace {

/// What a KernelHandle points to.
struct HipKernel {
  void* function = nullptr;
  std::string name;
};

class HipModule final : public Module {
 public:
  HipModule(const HipApi& api, int ordinal, const Binary& binary)
      : api_(api), ordinal_(ordinal), image_(binary.bytes) {
    if (binary.kind != BinaryKind::amd_code_object) {
      throw InputError("an AMD GPU loads only a code object");
    }
    const HipDeviceScope scope(api, ordinal);
    const int status = api.module_load(&module_, image_.data());
    if (status == HipApi::kInvalidImage || status == HipApi::kNoBinaryForGpu ||
        status == HipApi::kInvalidKernelFile) {
      throw InputError(fmt::format("HIP rejected the module: {}", api.error_name(status)));
    }
    api.require(status, "loading a module");
  }

  ~HipModule() override {
    const HipDeviceScope scope(api_, ordinal_);
    // Its kernels may still be in a queue.
    api_.device_synchronize();
    api_.module_unload(module_);
  }

  KernelHandle kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    if (const auto found = kernels_.find(name); found != kernels_.end()) return &found->second;
    const HipDeviceScope scope(api_, ordinal_);
    void* function = nullptr;
    const int status = api_.module_function(&function, module_, name.c_str());
    if (status == HipApi::kNotFound) throw InputError("the module has no kernel '" + name + "'");
    api_.require(status, "loading '" + name + "'");
    return &(kernels_[name] = {function, name});
  }

 private:
  const HipApi& api_;
  int ordinal_;
  /// HIP does not promise to copy it.
  std::string image_;
  void* module_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, HipKernel> kernels_;
};

class HipDevice final : public DeviceBackend {
 public:
  HipDevice(DeviceInfo device, const Target& target) : info_(std::move(device)) {
    info_.target = target;
  }

  const DeviceInfo& info() const override { return info_; }

  Binary compile(const Program& program) override {
    if (program.target.arch != info_.target.arch) {
      throw InputError(fmt::format("{} ({}) cannot run code for {}", info_.name, info_.target.arch,
                                   program.target.arch));
    }
    return compile_program(program).binary;
  }

  std::unique_ptr<Module> load(const Binary& binary) override {
    return std::make_unique<HipModule>(api_, info_.ordinal, binary);
  }

  void launch(KernelHandle handle, const LaunchShape& shape, void** arguments,
              StreamHandle stream) override {
    const auto& kernel = *static_cast<const HipKernel*>(handle);
    if (shape.cluster.volume() != 1) throw InputError("AMD GPUs have no thread-block clusters");
    const HipDeviceScope scope(api_, info_.ordinal);
    if (shape.cooperative && api_.launch_cooperative == nullptr) {
      throw UnavailableError("this HIP runtime has no hipModuleLaunchCooperativeKernel; update it");
    }
    const auto with = [&](auto function, auto... extra) {
      return function(kernel.function, shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x,
                      shape.block.y, shape.block.z, shape.dynamic_shared_bytes, stream, arguments,
                      extra...);
    };
    const int status =
        shape.cooperative ? with(api_.launch_cooperative) : with(api_.launch, nullptr);
    if (status == HipApi::kCooperativeLaunchTooLarge) refuse_cooperative_grid(kernel.name, shape);
    if (status != HipApi::kSuccess) api_.fail(status, "launching '" + kernel.name + "'");
  }

  Counters* counters() override { return counters_.get(); }
  Links* links() override { return links_.get(); }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    call(fmt::format("allocating {} bytes on {}", bytes, info_.name), api_.allocate, &memory,
         bytes);
    return memory;
  }

  void release(void* memory) noexcept override {
    const HipDeviceScope scope(api_, info_.ordinal);
    api_.release(memory);
  }

  void* allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    call("allocating pinned memory", api_.allocate_pinned, &memory, bytes,
         HipApi::kPinnedForKernels);
    return memory;
  }

  void release_pinned(void* memory) noexcept override {
    const HipDeviceScope scope(api_, info_.ordinal);
    api_.release_pinned(memory);
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    call("copying to the device", api_.upload, to, from, bytes);
    synchronize(nullptr);
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) call("copying from the device", api_.download, to, from, bytes);
  }

  void fill(void* to, Scalar value, std::size_t count, StreamHandle stream) override {
    const auto set = [&](void* start, std::uint32_t bits, int width, std::size_t elements) {
      if (width == 1) call("filling memory", api_.set8, start, bits, elements, stream);
      if (width == 2) call("filling memory", api_.set16, start, bits, elements, stream);
      if (width == 4) call("filling memory", api_.set32, start, bits, elements, stream);
    };
    fill_on_gpu(to, value, count, set, [&](void* start, void* from, std::size_t bytes) {
      copy(start, from, bytes, stream);
    });
  }

  void copy(void* to, void* from, std::size_t bytes, StreamHandle stream) override {
    call("copying on the device", api_.copy, to, from, bytes, stream);
  }

  StreamHandle create_stream() override {
    StreamHandle stream = nullptr;
    call("creating a stream", api_.stream_create, &stream);
    return stream;
  }

  void destroy_stream(StreamHandle stream) noexcept override {
    const HipDeviceScope scope(api_, info_.ordinal);
    // A new stream may get the same handle, and with it the scratch of work still queued here.
    api_.stream_synchronize(stream);
    api_.stream_destroy(stream);
  }

  void synchronize(StreamHandle stream) override {
    call("running on the device", api_.stream_synchronize, stream);
  }

  void* create_event() override {
    void* event = nullptr;
    call("creating an event", api_.event_create, &event);
    return event;
  }

  void destroy_event(void* event) noexcept override {
    const HipDeviceScope scope(api_, info_.ordinal);
    api_.event_destroy(event);
  }

  void record_event(void* event, StreamHandle stream) override {
    call("recording an event", api_.event_record, event, stream);
  }

  double elapsed_us(void* start, void* end) override {
    for (void* event : {start, end}) call("running on the device", api_.event_synchronize, event);
    float milliseconds = 0;
    call("timing two events", api_.event_elapsed, &milliseconds, start, end);
    return 1e3 * milliseconds;
  }

 private:
  template <class Function, class... Arguments>
  void call(std::string_view action, Function function, Arguments... arguments) const {
    const HipDeviceScope scope(api_, info_.ordinal);
    api_.require(function(arguments...), action);
  }

  const HipApi& api_ = HipApi::get();
  DeviceInfo info_;
  std::unique_ptr<Counters> counters_ = hip_counters(info_.ordinal);
  std::unique_ptr<Links> links_ = make_hip_links(api_, info_.ordinal);
};

}  // namespace

std::vector<DeviceInfo> list_hip_devices() {
  const HipApi& api = HipApi::get();
  int count = 0;
  if (const int status = api.device_count(&count); status != HipApi::kSuccess || count == 0) {
    throw UnavailableError(
        fmt::format("the HIP runtime found no GPU ({})", api.error_name(status)));
  }
  std::vector<DeviceInfo> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices[ordinal] = query_hip_device(api, ordinal);
  return devices;
}

std::unique_ptr<DeviceBackend> open_hip_device(const DeviceInfo& device, const Target& target) {
  return std::make_unique<HipDevice>(device, target);
}

}  // namespace kw
