#include <fmt/core.h>

#include <utility>

#include "harness/device/open_device.h"
#include "harness/results/report.h"
#include "kernwright/error.h"
#include "runtime/compile/compiler.h"
#include "support/limits.h"
#include "tools/output.h"

namespace kw::cli {
namespace {

void say_row(std::string_view name, std::string_view text) {
  say(fmt::format("  {:<10} {}\n", name, text));
}

std::string describe(const DeviceInfo& device) {
  if (device.kind == DeviceKind::emulator) return "runs any target's source on the CPU";
  return fmt::format("{}: {}, {} SMs, {}", device.name, device.target.arch, device.target.sm_count,
                     format_bytes(static_cast<double>(device.memory_bytes)));
}

Json list_devices_present_and_absent() {
  JsonList present;
  JsonList absent;
  say("Devices\n");
  for (const DeviceListing& listing : list_devices()) {
    for (const DeviceInfo& device : listing.devices) {
      present.push_back(device_json(device));
      say_row(present.back().at("id").get<std::string>(), describe(device));
    }
    if (!listing.devices.empty()) continue;
    absent.push_back({{"kind", to_string(listing.kind)}, {"reason", listing.reason}});
    say_row(to_string(listing.kind), "none: " + listing.reason);
  }
  // `auto` takes the first.
  Json report = report_json(present.empty() ? Json{{"kind", "none"}} : present.front(), {});
  report["devices"] = std::move(present);
  report["absent"] = std::move(absent);
  return report;
}

JsonList list_compilers() {
  JsonList compilers;
  say("Compilers\n");
  for (const auto& [dialect, name] : {std::pair{Dialect::cuda, "cuda"}, {Dialect::hip, "hip"}}) {
    const CompilerStatus status = compiler_status(dialect);
    compilers.push_back({{"dialect", name},
                         {"available", status.available},
                         {"version", status.version},
                         {"reason", status.reason}});
    say_row(name, status.available ? status.version : "none: " + status.reason);
  }
  return compilers;
}

JsonList list_targets() {
  JsonList targets;
  say("Targets\n");
  for (const Target& target : known_targets()) {
    targets.push_back({{"target", target.arch}, {"model", target.name}});
    say_row(target.name, fmt::format("{:<8} {:3} SMs, warps of {}, {:4} GB/s", target.arch,
                                     target.sm_count, target.warp_width, target.memory_bandwidth));
  }
  return targets;
}

Exit devices(Files files) {
  if (!files.empty())
    throw InputError(fmt::format("devices takes no file, but got '{}'", files[0]));
  Json report = list_devices_present_and_absent();
  report["compilers"] = list_compilers();
  report["targets"] = list_targets();
  write_json(report);
  return Exit::passed;
}

}  // namespace

Command devices_command() {
  return {
      .name = "devices",
      .arguments = "[FLAGS]",
      .summary = "list the devices, compilers and targets",
      .description =
          R"(Lists what --device and --target can name and which JIT compilers load, with the reason for
each that is missing. --device auto takes the first device listed.

  kernwright devices --json -)",
      .flags = {"json"},
      .run = devices};
}

}  // namespace kw::cli
