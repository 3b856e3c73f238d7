#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/device_backend.h"

namespace kw {

/// "cuda", "hip" or "emulator".
std::string_view to_string(DeviceKind kind);

struct DeviceSpec {
  /// Empty for `auto`.
  std::optional<DeviceKind> kind;
  int ordinal = 0;

  bool operator==(const DeviceSpec&) const = default;
};

/// Reads `auto`, `cuda[:N]`, `hip[:N]` or `emulator`. Throws InputError on anything else.
DeviceSpec parse_device_spec(std::string_view text);

/// Reads back through `parse_device_spec`.
std::string to_string(const DeviceSpec& spec);

struct DeviceListing {
  DeviceKind kind = DeviceKind::emulator;
  std::vector<DeviceInfo> devices;
  /// Why `devices` is empty.
  std::string reason;
};

/// One entry for each kind: CUDA, HIP, the emulator.
std::vector<DeviceListing> list_devices();

/// As `find_target`, but an architecture with no row may be that of a GPU in this machine.
Target device_target(std::string_view name);

/// `auto` is the first GPU that can run `target`, else the emulator. With no `target`, a GPU's
/// comes from its own attributes and the emulator's is sm_90. Throws UnavailableError if the device
/// is absent, and InputError if it cannot run `target`.
std::unique_ptr<DeviceBackend> open_device(const DeviceSpec& spec,
                                           const std::optional<Target>& target = {});

}  // namespace kw
