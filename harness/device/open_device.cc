#include "harness/device/open_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "emulator/emulator.h"
#include "emulator/hosting/library_folder.h"
#include "kernwright/error.h"
#include "runtime/compile/compiler.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/hip/hip_device.h"
#include "support/suggest.h"

namespace kw {
namespace {

constexpr std::array kGpuKinds = {DeviceKind::cuda, DeviceKind::hip};

const Target& default_target() { return find_target("sm_90"); }

DeviceListing list_gpus(DeviceKind kind) {
  try {
    return {kind, kind == DeviceKind::cuda ? list_cuda_devices() : list_hip_devices()};
  } catch (const UnavailableError& error) {
    return {kind, {}, error.what()};
  }
}

bool can_run(const DeviceInfo& gpu, const Target& target) {
  if (gpu.target.dialect != target.dialect) return false;
  // NVIDIA's driver compiles the PTX of any earlier architecture.
  return target.dialect == Dialect::cuda
             ? target.compute_capability() <= gpu.target.compute_capability()
             : target.arch == gpu.target.arch;
}

std::unique_ptr<DeviceBackend> open_gpu(const DeviceInfo& gpu,
                                        const std::optional<Target>& target) {
  const auto open = gpu.kind == DeviceKind::cuda ? open_cuda_device : open_hip_device;
  return open(gpu, target.value_or(gpu.target));
}

/// A desktop Ryzen's GPU has two compute units, and is there to drive a display. A GPU with no row
/// may be too old or too new for the compiler.
bool is_worth_choosing(const DeviceInfo& gpu) {
  const Target& target = gpu.target;
  if (target.name != target.arch) return true;
  if (target.dialect == Dialect::hip && target.sm_count <= 2) return false;
  return compiler_status(target).available || !compiler_status(target.dialect).available;
}

std::unique_ptr<DeviceBackend> open_any(const std::optional<Target>& target) {
  for (const DeviceKind kind : kGpuKinds) {
    // Starting a vendor's runtime is slow, so not for another vendor's target.
    if (target && (target->dialect == Dialect::cuda) != (kind == DeviceKind::cuda)) continue;
    for (const DeviceInfo& gpu : list_gpus(kind).devices) {
      if (target ? can_run(gpu, *target) : is_worth_choosing(gpu)) return open_gpu(gpu, target);
    }
  }
  return open_emulator(target.value_or(default_target()));
}

}  // namespace

std::string_view to_string(DeviceKind kind) {
  if (kind == DeviceKind::emulator) return "emulator";
  return kind == DeviceKind::cuda ? "cuda" : "hip";
}

DeviceSpec parse_device_spec(std::string_view text) {
  if (text == "auto") return {};
  if (text == "emulator") return {DeviceKind::emulator};
  const std::string_view name = text.substr(0, text.find(':'));
  for (const DeviceKind kind : kGpuKinds) {
    if (name != to_string(kind)) continue;
    if (name == text) return {kind};
    int ordinal = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data() + name.size() + 1, end, ordinal).ptr == end && ordinal >= 0) {
      return {kind, ordinal};
    }
    throw InputError(fmt::format("device '{}' needs a number from 0 after the colon", text));
  }
  constexpr std::array<std::string_view, 4> kNames = {"auto", "cuda", "hip", "emulator"};
  throw InputError(fmt::format("unknown device '{}' (known: auto, cuda[:N], hip[:N], emulator){}",
                               text, did_you_mean(name, kNames)));
}

std::string to_string(const DeviceSpec& spec) {
  if (!spec.kind) return "auto";
  if (spec.kind == DeviceKind::emulator) return "emulator";
  return fmt::format("{}:{}", to_string(*spec.kind), spec.ordinal);
}

std::vector<DeviceListing> list_devices() {
  DeviceListing emulator = {DeviceKind::emulator};
  try {
    emulator.devices.push_back(open_emulator(default_target())->info());
  } catch (const UnavailableError& error) {
    emulator.reason = error.what();
  }
  return {list_gpus(DeviceKind::cuda), list_gpus(DeviceKind::hip), emulator};
}

Target device_target(std::string_view name) {
  const bool has_row = std::ranges::count(known_targets(), name, &Target::arch) != 0;
  if (!has_row && (name.starts_with("sm_") || name.starts_with("gfx"))) {
    const DeviceKind kind = name.starts_with("sm_") ? DeviceKind::cuda : DeviceKind::hip;
    for (const DeviceInfo& gpu : list_gpus(kind).devices) {
      if (gpu.target.arch == name) return gpu.target;
    }
  }
  return find_target(name);
}

std::unique_ptr<DeviceBackend> open_device(const DeviceSpec& spec,
                                           const std::optional<Target>& target) {
  // The GPUs that `sanitize` shows are emulated, and must not pass for real ones.
  if (!spec.kind && hosting::is_sanitized())
    return open_device({DeviceKind::emulator}, target ? target : hosting::sanitized_target());
  if (!spec.kind) return open_any(target);
  if (spec.kind == DeviceKind::emulator) return open_emulator(target.value_or(default_target()));

  const DeviceListing listing = list_gpus(*spec.kind);
  if (static_cast<std::size_t>(spec.ordinal) >= listing.devices.size()) {
    throw UnavailableError(
        fmt::format("there is no device {}: {}", to_string(spec),
                    listing.devices.empty()
                        ? listing.reason
                        : "the last is " + to_string({spec.kind, listing.devices.back().ordinal})));
  }
  const DeviceInfo& gpu = listing.devices[spec.ordinal];
  if (target && !can_run(gpu, *target)) {
    throw InputError(fmt::format("{} ({}, {}) cannot run code for {}", to_string(spec), gpu.name,
                                 gpu.target.arch, target->arch));
  }
  return open_gpu(gpu, target);
}

}  // namespace kw
