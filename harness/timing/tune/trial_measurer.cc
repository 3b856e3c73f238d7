#include "harness/timing/tune/trial_measurer.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/run/program_buffers.h"
#include "harness/run/strided_output.h"
#include "ir/in_place.h"
#include "ir/signature.h"
#include "kernwright/error.h"

namespace kw {
namespace {

constexpr std::size_t kGuardBytes = 16384;
constexpr std::uint8_t kGuardByte = 0xa5;
/// A large number, for the outputs that may rightly be NaN or -1, as `kPoison` reads.
constexpr std::uint8_t kOtherPoison = 0x7b;

constexpr int kFirstSamples = 3;
constexpr int kFullSamples = 9;

}  // namespace

TrialTimer make_cold_timer(DeviceBackend& device) {
  if (device.info().kind == DeviceKind::emulator) {
    throw UnavailableError("the emulator gives no timings; tune needs a GPU");
  }
  return [timer = std::make_shared<ColdTimer>(device)](
             const LoadedProgram& program, std::span<void* const> tensors, int samples) {
    return timer->time(program, tensors, samples);
  };
}

TrialMeasurer::Guarded::Guarded(DeviceBackend& device, std::size_t bytes, std::size_t alignment)
    : device_(&device), bytes_(bytes), memory_(device, bytes, alignment, kGuardBytes) {
  fill_guards();
}

void TrialMeasurer::Guarded::fill_guards() const {
  device_->fill(memory_.get() - kGuardBytes, {DType::u8, kGuardByte}, bytes_ + 2 * kGuardBytes,
                nullptr);
}

void TrialMeasurer::Guarded::fill(std::uint8_t byte) const {
  if (bytes_ != 0) device_->fill(get(), {DType::u8, byte}, bytes_, nullptr);
}

bool TrialMeasurer::Guarded::mend_guards() const {
  std::vector<std::uint8_t> zones(2 * kGuardBytes);
  device_->download(zones.data(), memory_.get() - kGuardBytes, kGuardBytes);
  device_->download(&zones[kGuardBytes], memory_.get() + bytes_, kGuardBytes);
  if (std::ranges::count(zones, kGuardByte) == std::ssize(zones)) return false;
  fill_guards();
  return true;
}

TrialMeasurer::TrialMeasurer(const Graph& graph, const Program& typical, DeviceBackend& device,
                             TrialTimer timer, std::uint64_t seed)
    : device_(device),
      timer_(std::move(timer)),
      key_(graph, typical.numerics, device, seed),
      output_buffers_(output_buffers(graph)),
      numbers_(graph.inputs.size()) {
  for (std::size_t i = 0; i < typical.buffers.size(); ++i) {
    const Buffer& buffer = typical.buffers[i];
    const std::size_t alignment =
        i < graph.inputs.size() ? timed_alignment(graph, graph.inputs[i]) : 0;
    if (buffer.role == BufferRole::output || buffer.role == BufferRole::in_place ||
        alignment != 0) {
      own_.try_emplace(i, device, buffer.bytes(), alignment);
    }
  }
  for (const Output& output : graph.outputs) {
    if (!is_strided(graph, output)) continue;
    const std::size_t input = *output.into;
    strided_.emplace(input, Strided{HostTensor(graph, graph.inputs[input]),
                                    DeviceMemory(device, typical.buffers[input].bytes())});
  }
}

std::vector<void*> TrialMeasurer::gather_outputs() {
  std::vector<void*> outputs;
  for (const std::size_t buffer : output_buffers_) {
    outputs.push_back(own_.at(buffer).get());
    if (!strided_.contains(buffer)) continue;
    const auto& [layout, gathered] = strided_.at(buffer);
    HostTensor output(layout.type());
    download_strided(device_, outputs.back(), layout, output);
    outputs.back() = gathered.get();
    device_.upload(outputs.back(), output.bytes().data(), output.bytes().size());
  }
  return outputs;
}

std::vector<void*> TrialMeasurer::prepare(const Program& program, std::size_t round,
                                          std::uint8_t poison) {
  std::vector<void*> arguments = key_.inputs(round);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (program.buffers[i].role != BufferRole::scalar) continue;
    device_.download(&numbers_[i], arguments[i], program.buffers[i].bytes());
    arguments[i] = &numbers_[i];
  }
  for (const auto& [index, own] : own_) {
    const Buffer& buffer = program.buffers[index];
    if (buffer.role == BufferRole::output) {
      own.fill(poison);
      arguments.push_back(own.get());
      continue;
    }
    if (buffer.elements != 0) device_.copy(own.get(), arguments[index], buffer.bytes(), nullptr);
    arguments[index] = own.get();
  }
  // A timer has a stream of its own.
  device_.synchronize(nullptr);
  return arguments;
}

TrialResult TrialMeasurer::measure(Program program, double cutoff_us) {
  const std::vector<Buffer> buffers = program.buffers;
  const std::size_t first_scratch = std::ranges::count_if(buffers, &Buffer::is_argument);
  std::vector<Guarded> scratch;
  TrialResult result;
  try {
    for (const Buffer& buffer : std::span(buffers).subspan(first_scratch)) {
      scratch.emplace_back(device_, buffer.bytes()).fill(0);
    }
    result = check_and_time(LoadedProgram(device_, std::move(program)), scratch, cutoff_us);
  } catch (const ExecutionError& error) {
    // A launch that was only refused leaves the device fit for the next, at far less cost.
    try {
      device_.synchronize(nullptr);
    } catch (const ExecutionError&) {
      throw error;
    }
    result = {"fault", error.what()};
  } catch (const InputError& error) {
    result = {"rejected", error.what()};
  } catch (const UnavailableError& error) {
    result = {"unavailable", error.what()};
  }

  const auto check_guards = [&](const Guarded& guarded, std::size_t buffer) {
    if (!guarded.mend_guards()) return;
    result = {"out_of_bounds", "it writes outside '" + buffers[buffer].name + "'"};
  };
  for (const auto& [index, own] : own_) check_guards(own, index);
  for (std::size_t i = 0; i < scratch.size(); ++i) check_guards(scratch[i], first_scratch + i);
  is_spoilt_ = !key_.is_intact();
  return is_spoilt_ ? TrialResult{"input_changed", "it writes to an input, or beyond one"} : result;
}

TrialResult TrialMeasurer::check_and_time(const LoadedProgram& loaded,
                                          std::span<const Guarded> scratch, double cutoff_us) {
  const Program& program = loaded.program();
  std::string bits;
  for (std::size_t round = 0; round < key_.rounds(); ++round) {
    const std::uint8_t poison = round % 2 == 0 ? kPoison : kOtherPoison;
    std::vector<void*> buffers = prepare(program, round, poison);
    for (const Guarded& buffer : scratch) {
      // Counters are left as the last round left them, which must be zero.
      if (program.buffers[buffers.size()].role == BufferRole::scratch) buffer.fill(poison);
      buffers.push_back(buffer.get());
    }
    loaded.launch_with_buffers(buffers);
    device_.synchronize(nullptr);
    const AnswerKey::Judgement verdict = key_.judge(round, gather_outputs(), program.numerics);
    if (!verdict.mismatch.empty()) return {"mismatch", verdict.mismatch};
    if (round == 0) bits = fmt::format("{:016x}", verdict.digest);
  }

  const std::vector<void*> tensors = prepare(program, 0, kPoison);
  Timing timing;
  if (cutoff_us > 0) timing = timer_(loaded, tensors, kFirstSamples);
  if (timing.span_us <= cutoff_us) timing = timer_(loaded, tensors, kFullSamples);
  return {.span_us = timing.span_us, .kernel_us = timing.kernel_us, .bits = std::move(bits)};
}

}  // namespace kw
