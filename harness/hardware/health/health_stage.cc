#include "harness/hardware/health/health_stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "harness/device/open_device.h"
#include "harness/hardware/health/lanes.h"
#include "harness/hardware/health/measure.h"
#include "harness/results/report.h"
#include "kernwright/error.h"

namespace kw::health {
namespace {

std::vector<DeviceInfo> emulated_devices(std::vector<std::string> targets) {
  if (targets.empty()) targets = {"sm_90"};
  std::vector<DeviceInfo> devices;
  for (const std::string& target : targets) {
    const Target& row = find_target(target);
    devices.push_back(open_device({DeviceKind::emulator}, row)->info());
    devices.back().ordinal = static_cast<int>(devices.size()) - 1;
  }
  return devices;
}

/// `name` is "auto", "cuda" or "cuda:1". Adds to `reasons` why a vendor has none.
std::vector<DeviceInfo> gpus_named(std::string_view name, std::vector<std::string>& reasons) {
  const DeviceSpec spec = parse_device_spec(name);
  const bool is_one = name.find(':') != std::string_view::npos;
  std::vector<DeviceInfo> found;
  for (const auto& [kind, devices, reason] : list_devices()) {
    if (kind == DeviceKind::emulator || kind != spec.kind.value_or(kind)) continue;
    reasons.push_back(devices.empty()
                          ? reason
                          : "the last is " + to_string(DeviceSpec{kind, devices.back().ordinal}));
    for (const DeviceInfo& gpu : devices) {
      if (!is_one || gpu.ordinal == spec.ordinal) found.push_back(gpu);
    }
  }
  if (found.empty() && spec.kind) {
    throw UnavailableError(fmt::format("there is no device {}: {}", name, reasons.back()));
  }
  return found;
}

std::vector<DeviceInfo> listed_gpus(std::string_view list, std::vector<std::string>& reasons) {
  std::vector<std::string_view> names;
  for (const auto part : std::views::split(list, ',')) names.emplace_back(part.begin(), part.end());
  for (const std::string_view name : names) {
    if (parse_device_spec(name).kind != DeviceKind::emulator) continue;
    throw InputError("the emulator cannot be in a list of devices; give it a list of targets");
  }
  std::vector<DeviceInfo> gpus;
  for (const std::string_view name : names) {
    for (DeviceInfo& gpu : gpus_named(name, reasons)) {
      const auto is_same = [&](const DeviceInfo& other) {
        return other.kind == gpu.kind && other.ordinal == gpu.ordinal;
      };
      if (std::ranges::none_of(gpus, is_same)) gpus.push_back(std::move(gpu));
    }
  }
  return gpus;
}

Gpu describe(const DeviceInfo& device) {
  const Target& target = device.target;
  double peak = target.memory_bandwidth;
  // A partition of an AMD GPU has the name, and with it the peak, of the whole.
  const auto rows = known_targets();
  const auto row = std::ranges::find(rows, target.name, &Target::name);
  if (device.kind == DeviceKind::hip && row != rows.end() && target.sm_count < row->sm_count) {
    peak = peak * target.sm_count / row->sm_count;
  }
  return {.id = fmt::format("{}:{}", to_string(device.kind), device.ordinal),
          .ordinal = device.ordinal,
          .name = device.name,
          .model = target.name,
          .target = target.arch,
          .sm_count = target.sm_count,
          .memory_peak = peak};
}

OpenGpu open_gpu(const Gpu& gpu, const MemorySetup& setup) {
  const DeviceSpec spec = parse_device_spec(gpu.is_emulated() ? "emulator" : gpu.id);
  OpenGpu opened{.kind = spec.kind.value_or(DeviceKind::emulator), .setup = setup};
  Measurement opening;
  attempt(opening, [&] {
    opened.device =
        gpu.is_emulated() ? open_device(spec, find_target(gpu.model)) : open_device(spec);
  });
  opened.problem = opening.problem;
  return opened;
}

}  // namespace

StageResult run_stage(const SurveyRequest& request) {
  StageResult result = begin_result("", "health", RanOn::none);
  std::vector<DeviceInfo> devices;
  std::vector<std::string> reasons;
  if (request.device != "emulator") devices = listed_gpus(request.device, reasons);
  if (devices.empty()) {
    result.notes = reasons;
    devices = emulated_devices(request.targets);
  }
  result.details["device"] = device_json(devices.front());
  for (const DeviceInfo& device : devices) result.details["gpus"].push_back(describe(device));
  return result;
}

StageResult run_stage(const MeasureRequest& request) {
  const Check check = request.check;
  std::vector<OpenGpu> gpus(request.gpus.size());
  std::ranges::transform(request.gpus, request.setups, gpus.begin(), open_gpu);
  const std::vector<Measurement> measurements = tests_memory(check) ? measure_memory(check, gpus)
                                                : tests_pcie(check)
                                                    ? measure_host_copies(check, gpus)
                                                    : measure_all_to_all(gpus);
  StageResult result = begin_result(name_of(check), "health", RanOn::none);
  for (const Measurement& measurement : measurements) {
    // The session then takes a new worker for the next check.
    if (const auto& problem = measurement.problem; problem && problem->kind == "fault") {
      result.fail(problem->kind, problem->message);
    }
  }
  result.details["measurements"] = measurements;
  return result;
}

}  // namespace kw::health
