#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "harness/hardware/health/lanes.h"
#include "harness/hardware/health/measure.h"
#include "harness/hardware/health/memory_kernels.h"
#include "harness/timing/bench/instruments.h"
#include "runtime/launch/loaded_program.h"

namespace kw::health {
namespace {

/// Blocks and unrolls for a test that names none. They include the heuristics' own choices.
constexpr std::array<std::pair<int, int>, 8> kCandidates = {
    {{512, 1}, {512, 2}, {512, 4}, {256, 1}, {256, 2}, {256, 4}, {128, 8}, {1024, 1}}};

std::vector<MemorySetup> setups_to_try(MemorySetup setup, const DeviceInfo& device) {
  const bool is_emulated = device.kind == DeviceKind::emulator;
  setup.buffer_bytes =
      std::min(setup.buffer_bytes, is_emulated ? kEmulatedBytes : device.memory_bytes / 4);
  if (setup.block != 0) return {setup};
  std::vector<MemorySetup> setups(is_emulated ? 1 : kCandidates.size(), setup);
  for (std::size_t i = 0; i < setups.size(); ++i) {
    std::tie(setups[i].block, setups[i].unroll) = kCandidates[i];
  }
  return setups;
}

/// One schedule of a test, loaded, with its buffers filled.
class Trial {
 public:
  Trial(DeviceBackend& device, DevicePatterns& patterns, Check check, const MemorySetup& setup)
      : patterns_(patterns),
        setup_(setup),
        kernel_(generate_memory_kernel(check, setup, device.info().target)),
        loaded_(device, kernel_.program) {
    setup_.buffer_bytes = kernel_.buffer_bytes;
    for (const Buffer& buffer : kernel_.program.buffers) {
      const Pattern pattern = buffer.role == BufferRole::input ? kInputPatterns.at(memory_.size())
                                                               : kernel_.output.opposite();
      patterns.fill(memory_.emplace_back(device, buffer.bytes()), pattern);
      pointers_.push_back(memory_.back().get());
    }
  }

  const MemorySetup& setup() const { return setup_; }
  std::size_t traffic() const { return kernel_.traffic; }
  void run() const { loaded_.launch(pointers_); }
  std::optional<Finding> check() {
    if (kernel_.summed_columns == 0) return patterns_.check(memory_.back(), kernel_.output);
    return patterns_.check_row_sums(memory_.back(), kernel_.output, kernel_.summed_columns);
  }

 private:
  DevicePatterns& patterns_;
  MemorySetup setup_;
  MemoryKernel kernel_;
  LoadedProgram loaded_;
  std::vector<DeviceMemory> memory_;
  std::vector<void*> pointers_;
};

/// One GPU's part in a test: its trials in turn, of which the fastest counts.
class MemoryTest {
 public:
  MemoryTest(const OpenGpu& gpu, Check check, Measurement& measurement)
      : device_(*gpu.device),
        check_(check),
        measurement_(measurement),
        setups_(setups_to_try(gpu.setup, device_.info())),
        patterns_(device_) {
    if (gpu.kind == DeviceKind::emulator) return;
    eviction_.emplace(device_, eviction_program(device_.info().target));
    ballast_ = DeviceMemory(device_, eviction_->program().buffers[0].bytes());
    device_.fill(ballast_.get(), {DType::u8, 0}, ballast_.bytes(), nullptr);
    if (setups_[0].buffer_bytes < gpu.setup.buffer_bytes) {
      measurement.notes.push_back(fmt::format(
          "its buffers are cut to a quarter of its memory, {} MiB", setups_[0].buffer_bytes >> 20));
    }
  }

  std::size_t trials() const { return setups_.size(); }

  Lane begin(std::size_t index) {
    trial_.reset();
    trial_ = std::make_unique<Trial>(device_, patterns_, check_, setups_[index]);
    return {.measurement = &measurement_,
            .device = &device_,
            .traffic = trial_->traffic(),
            .prepare = [this] { evict(); },
            .run = [this] { trial_->run(); }};
  }

  void finish(double gb_per_s) {
    measurement_.problem = trial_->check();
    if (!measurement_.problem && gb_per_s < measurement_.gb_per_s) return;
    measurement_.gb_per_s = gb_per_s;
    measurement_.setup = trial_->setup();
  }

 private:
  /// A run must neither find its input in L2 nor write back the last one's output.
  void evict() const {
    if (eviction_) eviction_->launch(std::array{ballast_.get(), ballast_.get()});
  }

  DeviceBackend& device_;
  Check check_;
  Measurement& measurement_;
  std::vector<MemorySetup> setups_;
  DevicePatterns patterns_;
  std::optional<LoadedProgram> eviction_;
  DeviceMemory ballast_;
  std::unique_ptr<Trial> trial_;
};

}  // namespace

std::vector<Measurement> measure_memory(Check check, std::span<const OpenGpu> gpus) {
  std::vector<Measurement> measurements(gpus.size());
  std::vector<std::unique_ptr<MemoryTest>> tests(gpus.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    measurements[i] = {.gpu = i, .problem = gpus[i].problem};
    attempt(measurements[i],
            [&] { tests[i] = std::make_unique<MemoryTest>(gpus[i], check, measurements[i]); });
  }
  for (std::size_t trial = 0; trial < kCandidates.size(); ++trial) {
    std::vector<Lane> lanes;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      attempt(measurements[i], [&] {
        if (trial < tests[i]->trials()) lanes.push_back(tests[i]->begin(trial));
      });
    }
    const std::vector<double> speeds = time_together(lanes);
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      Measurement& measurement = *lanes[i].measurement;
      attempt(measurement, [&] { tests[measurement.gpu]->finish(speeds[i]); });
    }
  }
  return measurements;
}

}  // namespace kw::health
