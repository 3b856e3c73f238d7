#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/scalar.h"
#include "kernwright/argument.h"
#include "kernwright/kernel.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// A call as `LoadedProgram::launch` takes it.
struct PackedCall {
  std::vector<void*> pointers;
  /// What the pointers of inputs passed by value point to.
  std::vector<Scalar> numbers;
};

/// Holds the arguments of a call against a kernel's signature.
class CallChecker {
 public:
  CallChecker(const Kernel& kernel, const DeviceInfo& device);

  /// Throws InputError, with the tensor's name and both sides. A pointer that is null or
  /// misaligned is left to the launch.
  PackedCall pack(std::span<const LaunchArgument> arguments) const;

 private:
  void check_disjoint(std::span<const LaunchArgument> arguments, const PackedCall& call) const;

  std::string kernel_;
  DeviceInfo device_;
  std::vector<TensorSpec> specs_;
  std::vector<bool> is_written_;
};

}  // namespace kw
