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

  /// One for each argument: the inputs, and the outputs that are not in place. The second lasts
  /// until the thread's next call.
  const std::vector<TensorSpec>& specs() const { return specs_; }
  const std::vector<TensorSpec>& specs_at(std::span<const std::int64_t> sizes) const;
  bool is_written(std::size_t argument) const { return is_written_[argument]; }

  /// Fills `sizes` from the shapes of `arguments`, or from the numbers that follow the tensors.
  void find_sizes(std::span<const LaunchArgument> arguments, std::span<std::int64_t> sizes) const;

  /// Throws `cause` again with the names of the argument, the kernel and its sizes.
  [[noreturn]] void blame(std::size_t argument, std::span<const std::int64_t> sizes,
                          const InputError& cause) const;
  /// Does that with any InputError of `action`.
  template <class Action>
  void blaming(std::size_t argument, std::span<const std::int64_t> sizes, Action action) const {
    try {
      action();
    } catch (const InputError& cause) {
      blame(argument, sizes, cause);
    }
  }

 private:
  /// What of a tensor's TensorSpec depends on sizes.
  struct SizedSpec {
    Extents shape;
    ViewLayout layout;
    Extent storage;
  };

  [[noreturn]] void fail_count(std::size_t given) const;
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
