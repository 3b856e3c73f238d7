#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/compile/object_jit.h"
#include "runtime/device/device_backend.h"
#include "runtime/launch/host_abi.h"

namespace kw {

/// A program's host module, linked into this process and to a device.
class HostLauncher {
 public:
  /// Needs no device code, so it can be made while that compiles.
  HostLauncher(DeviceBackend& device, const Program& program);
  HostLauncher(const HostLauncher&) = delete;
  HostLauncher& operator=(const HostLauncher&) = delete;
  virtual ~HostLauncher() = default;

  /// Fills in the table of kernels. `module` must outlive every later `run`.
  void bind(Module& module);
  /// Takes a pointer for each buffer, and throws what the device throws.
  virtual void run(std::span<void* const> buffers, StreamHandle stream) const;

 private:
  std::vector<JitSymbol> symbols() const;

  HostTable table_;
  std::vector<std::string> names_;
  std::vector<KernelHandle> kernels_;
  JitObject object_;
  HostEntry* entry_;
};

}  // namespace kw
