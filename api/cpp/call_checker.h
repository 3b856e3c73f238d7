#pragma once

#include <llvm/ADT/SmallVector.h>

#include <span>
#include <string>
#include <vector>

#include "ir/scalar.h"
#include "ir/size_solver.h"
#include "kernwright/argument.h"
#include "kernwright/kernel.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// A call as `LoadedProgram::launch` takes it.
struct PackedCall {
  llvm::SmallVector<void*, 16> pointers;
  /// What the pointers of inputs passed by value point to.
  llvm::SmallVector<Scalar, 16> numbers;
  llvm::SmallVector<std::int64_t> sizes;
};

/// Holds the arguments of a call against a kernel's signature.
class CallChecker {
 public:
  /// `kernel` must outlive it.
  CallChecker(const Kernel& kernel, const DeviceInfo& device);

  /// Throws InputError, with the tensor's name and both sides. A pointer that is null or
  /// misaligned is left to the launch.
  void pack(std::span<const LaunchArgument> arguments, PackedCall& call) const;

  /// For a call of pointers alone: reads the sizes at its end, and returns the rest.
  std::span<void* const> take_sizes(std::span<void* const> pointers,
                                    llvm::SmallVectorImpl<std::int64_t>& sizes) const;

 private:
  /// What of a tensor's TensorSpec depends on sizes.
  struct SizedSpec {
    Extents shape;
    ViewLayout layout;
    Extent storage;
  };

  [[noreturn]] void fail_count(std::size_t given) const;
  void find_sizes(std::span<const LaunchArgument> arguments, PackedCall& call) const;
  const std::vector<TensorSpec>& specs_at(std::span<const std::int64_t> sizes) const;
  void check_disjoint(std::span<const LaunchArgument> arguments, std::span<const TensorSpec> specs,
                      const PackedCall& call) const;

  std::string kernel_;
  const Graph& graph_;
  SizeSolver solver_;
  std::vector<SizedSpec> sized_;
  DeviceInfo device_;
  std::vector<TensorSpec> specs_;
  std::vector<bool> is_written_;
};

}  // namespace kw
