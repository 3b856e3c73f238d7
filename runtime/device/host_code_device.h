#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace kw {

/// A device that CUDA's own libraries do not reach, so that a user's host code needs ours.
class HostCodeDevice {
 public:
  virtual ~HostCodeDevice() = default;

  /// The path of the library that has the runtime's and the driver's calls.
  virtual std::string host_library() const = 0;
  /// Has what `code` launches on this thread run here. `buffers` are all of this device's memory
  /// that it may name. Throws what a launch would.
  virtual void run_host_code(std::span<const std::span<std::byte>> buffers,
                             const std::function<void()>& code) = 0;
};

}  // namespace kw
