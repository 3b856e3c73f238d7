#pragma once

#include "runtime/launch/host_launcher.h"

namespace kw {

/// Runs a program whose launches are made by the user's own host code: its fills, then that code,
/// and then the copies of its results.
class CallLauncher final : public HostLauncher {
 public:
  /// Compiles and loads that code, unless the program brings a callable.
  CallLauncher(DeviceBackend& device, const Program& program);

  void run(std::span<void* const> buffers, StreamHandle stream) const override;

 private:
  DeviceBackend& device_;
  std::vector<Buffer> buffers_;
  HostCallable call_;
  HostLauncher copies_;
};

}  // namespace kw
