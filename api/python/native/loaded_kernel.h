#pragma once

#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "api/cpp/call_checker.h"
#include "api/python/native/framework.h"
#include "kernwright/executable.h"

namespace kw::python {

/// What all calls with the same sizes share.
struct Plan {
  IntList sizes;
  /// One for each argument.
  std::vector<TensorSpec> specs;
  std::size_t workspace_bytes = 0;
  /// By framework, and whether on the host: for each argument, and then for the workspace. Each is
  /// made when it is first needed.
  std::map<std::pair<const Framework*, bool>, std::vector<nb::object>> allocators;
};

/// An executable on one device, and its plans. The GIL guards them.
class LoadedKernel {
 public:
  explicit LoadedKernel(Executable executable);

  const Executable& executable() const { return executable_; }
  const DeviceInfo& device() const { return device_; }
  const CallChecker& checker() const { return checker_; }
  /// Whether an argument is declared with no strides or offset of its own.
  bool is_contiguous(std::size_t argument) const { return is_contiguous_[argument]; }
  bool is_aligned(std::size_t argument, const void* storage) const;

  /// `arguments` are as for `CallChecker::find_sizes`. It compiles their variant if need be.
  std::shared_ptr<Plan> plan_for(std::span<const LaunchArgument> arguments);

 private:
  Executable executable_;
  const DeviceInfo& device_;
  CallChecker checker_;
  std::vector<bool> is_contiguous_;
  std::map<IntList, std::shared_ptr<Plan>> plans_;
};

/// The same kernel, on contiguous inputs.
Kernel with_contiguous_inputs(const Kernel& kernel);

}  // namespace kw::python
