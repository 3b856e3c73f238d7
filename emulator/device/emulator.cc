#include "emulator/emulator.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/device/emulated_counters.h"
#include "emulator/device/emulated_links.h"
#include "emulator/execute/counter.h"
#include "emulator/execute/global_memory.h"
#include "emulator/execute/symbols.h"
#include "emulator/hosting/library_folder.h"
#include "emulator/hosting/loan.h"
#include "emulator/kernel_record.h"
#include "emulator/translate/compile.h"
#include "emulator/watch/reruns.h"
#include "emulator/watch/watch.h"
#include "kernwright/error.h"
#include "runtime/compile/object_jit.h"
#include "runtime/device/host_code_device.h"
#include "runtime/device/unsupported_error.h"

namespace kw::emulator {
namespace {

class EmulatedModule final : public Module {
 public:
  explicit EmulatedModule(std::string_view object, std::map<std::string, std::string> lacks = {})
      : object_(object, host_symbols()), lacks_(std::move(lacks)) {}

  KernelHandle kernel(const std::string& name) override {
    if (const auto lack = lacks_.find(name); lack != lacks_.end())
      throw UnsupportedError(lack->second);
    void* record = object_.find(std::string(kKernelRecordPrefix) + name);
    if (record == nullptr) throw InputError("the module has no kernel named '" + name + "'");
    return record;
  }

  std::optional<std::vector<std::size_t>> parameter_sizes(KernelHandle kernel) override {
    const auto& record = *static_cast<const KernelRecord*>(kernel);
    return std::vector<std::size_t>(record.parameter_bytes,
                                    record.parameter_bytes + record.parameter_count);
  }

  std::optional<KernelLimits> limits(const std::string& name) override {
    const auto& record = *static_cast<const KernelRecord*>(kernel(name));
    KernelLimits limits{.max_threads = record.max_threads};
    for (const VariableRecord& array : std::span(record.shared, record.shared_count)) {
      limits.static_shared_bytes += array.bytes;
    }
    if (const auto& [x, y, z] = record.cluster; x != 0) {
      limits.required_cluster = Dim3(x, y, z);
    }
    return limits;
  }

 private:
  JitObject object_;
  std::map<std::string, std::string> lacks_;
};

class Emulator final : public DeviceBackend, public HostCodeDevice {
 public:
  Emulator(const Target& target, const EmulatorOptions& options)
      : info_{.kind = DeviceKind::emulator,
              .name = "emulated " + target.name,
              .target = target,
              .memory_bytes = static_cast<std::int64_t>(GlobalMemory::capacity())},
        options_(options),
        counters_(target) {}

  const DeviceInfo& info() const override { return info_; }

  Binary compile(const Program& program) override {
    return compile_for_host(program, info_.target);
  }

  std::unique_ptr<Module> load(const Binary& binary) override {
    if (binary.kind == BinaryKind::ptx && info_.target.dialect == Dialect::cuda) {
      PtxObject compiled = compile_module_for_host(binary);
      return std::make_unique<EmulatedModule>(compiled.object.bytes, std::move(compiled.lacks));
    }
    if (binary.kind != BinaryKind::emulator_object) {
      throw InputError("the emulator cannot load this code as " + info_.target.arch);
    }
    return std::make_unique<EmulatedModule>(binary.bytes);
  }

  void launch(KernelHandle kernel, const LaunchShape& shape, void** arguments,
              StreamHandle /*stream*/) override {
    run(*static_cast<const KernelRecord*>(kernel), shape, arguments, {});
  }

  std::string host_library() const override {
    return hosting::library_path("libkernwright_gpu.so");
  }

  void run_host_code(std::span<const std::span<std::byte>> buffers,
                     const std::function<void()>& code) override {
    hosting::Loan loan{info_.target, buffers, std::bind_front(&Emulator::run, this), watch_write};
    hosting::lend(loan, code);
  }

  void run(const KernelRecord& record, const LaunchShape& shape, void** arguments,
           const std::vector<Region>& others) {
    const bool profiled = counters_.begin_launch();
    const auto pinned = memory_.pin();
    const bool counted = profiled || options_.counts != nullptr;
    // What is counted is what a GPU would run.
    Grid grid{.kernel = counted && record.optimised != nullptr ? *record.optimised : record,
              .target = info_.target,
              .shape = shape,
              .arguments = arguments,
              .regions = memory_.regions(),
              .iteration_limit = options_.iteration_limit.value_or(
                  default_iteration_limit(memory_.allocated_bytes())),
              .print = options_.print};
    grid.regions.insert(grid.regions.end(), others.begin(), others.end());
    if (!counted) return run_watched(std::move(grid));
    const char* name = grid.kernel.name;
    const Counts counts = run_counted(std::move(grid));
    if (options_.counts != nullptr) *options_.counts += counts;
    if (profiled) counters_.add_launch(name, counts);
  }

  Counters* counters() override { return &counters_; }

  std::unique_ptr<RunChecker> checker(const std::vector<CheckedBuffer>& buffers) override {
    if (options_.counts != nullptr) return nullptr;
    return make_run_checker(buffers, options_.shadow_bytes);
  }

  void* allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  void release(void* memory) noexcept override { memory_.release(memory); }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    memory_.require(to, bytes, "an upload");
    std::memcpy(to, from, bytes);
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    memory_.require(from, bytes, "a download");
    std::memcpy(to, from, bytes);
  }

  void fill(void* to, Scalar value, std::size_t count, StreamHandle /*stream*/) override {
    if (count == 0) return;
    const std::size_t width = size_of(value.dtype);
    memory_.require(to, count * width, "a fill");
    fill_pattern(static_cast<std::byte*>(to), count * width, value.bits, width);
  }

  void copy(void* to, void* from, std::size_t bytes, StreamHandle /*stream*/) override {
    memory_.require(to, bytes, "a copy");
    download(to, from, bytes);
  }

  Links* links() override { return &links_; }

  // Work is done when it is submitted, so streams and events need only be distinct.
  StreamHandle create_stream() override { return new char; }
  void destroy_stream(StreamHandle stream) noexcept override { delete static_cast<char*>(stream); }
  void synchronize(StreamHandle /*stream*/) override {}
  void* create_event() override { return new char; }
  void destroy_event(void* event) noexcept override { delete static_cast<char*>(event); }
  void record_event(void* /*event*/, StreamHandle /*stream*/) override {}

  double elapsed_us(void* /*start*/, void* /*end*/) override {
    throw UnavailableError("the emulator keeps no time; timing needs a GPU");
  }

 private:
  EmulatedLinks links_{*this};
  DeviceInfo info_;
  EmulatorOptions options_;
  EmulatedCounters counters_;
  GlobalMemory memory_;
};

}  // namespace
}  // namespace kw::emulator

std::unique_ptr<kw::DeviceBackend> kw::open_emulator(const Target& target,
                                                     const EmulatorOptions& options) {
  return std::make_unique<emulator::Emulator>(target, options);
}
