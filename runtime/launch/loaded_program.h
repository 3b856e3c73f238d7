#pragma once

#include <memory>
#include <optional>
#include <span>

#include "ir/program.h"
#include "runtime/device/device_backend.h"
#include "runtime/launch/workspace.h"

namespace kw {

/// What a call may give beside its tensors.
struct CallOptions {
  /// One for each of the program's sizes, which must admit it.
  std::span<const std::int64_t> sizes = {};
  /// Device memory of any contents, for the scratch. With it, the call does not allocate.
  std::optional<std::span<std::byte>> workspace = {};
};

/// A program compiled and loaded on a device, which must outlive it. Launches only enqueue work,
/// and any thread may make them.
class LoadedProgram {
 public:
  /// Throws InputError if the device cannot run the program's target or one of its launches.
  LoadedProgram(DeviceBackend& device, Program program,
                std::shared_ptr<SharedResources> shared = std::make_shared<SharedResources>());
  LoadedProgram(LoadedProgram&&) noexcept;
  LoadedProgram& operator=(LoadedProgram&&) noexcept;
  ~LoadedProgram();

  const Program& program() const;
  DeviceBackend& device() const;
  /// Whether the device code came from the disk cache.
  bool from_cache() const;

  /// `tensors` points to each buffer that is an argument; that of an empty one may be null. Each
  /// stream gets its own scratch on its first call, so later calls neither allocate nor wait.
  /// Throws InputError for a wrong count, or a null or misaligned pointer.
  void launch(std::span<void* const> tensors, StreamHandle stream = nullptr,
              const CallOptions& options = {}) const;
  std::size_t workspace_bytes(std::span<const std::int64_t> sizes = {}) const;

  /// The same, but a result that the kernels leave within another buffer stays there, as it does
  /// in their author's program.
  void launch_as_timed(std::span<void* const> tensors, StreamHandle stream = nullptr) const;

  /// As `launch`, with a pointer for each of `Program::buffers`. The caller zeroes the `zeroed`
  /// ones.
  void launch_with_buffers(std::span<void* const> buffers, StreamHandle stream = nullptr) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kw
