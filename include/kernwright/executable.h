#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernwright/argument.h"
#include "kernwright/device.h"
#include "kernwright/kernel.h"

namespace kw {

/// How code is generated. Set fields by name: more may be added.
struct KernelOptions {
  MathMode math = MathMode::strict;
  /// Knobs to override, spelt as for `--schedule`.
  std::string schedule = {};
  /// The path of a tuning database. Its entry for the kernel is used, unless it is stale or
  /// `schedule` or one of its params is given.
  std::string database = {};
  /// A row's bits depend only on its own values, its length and the target.
  bool batch_invariant = false;
};

/// Device memory for a call's scratch. It may start anywhere and hold anything, and is the call's
/// until that has run.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// A kernel compiled and loaded on a device, in this process. A shared handle that keeps its
/// device open; any thread may launch it.
class Executable {
 public:
  /// Throws InputError for an illegal schedule, and UnavailableError if there is no compiler.
  /// With sizes it compiles the variant for their `value`s, and each other on its first use.
  static Executable compile(const Kernel& kernel, const Device& device,
                            const KernelOptions& options = {});

  const Kernel& kernel() const;
  const Device& device() const;
  /// The generated CUDA or HIP, or the contents of a foreign kernel's file.
  const std::string& source() const;

  /// Compiles every variant now, so that no launch will. Throws InputError if there are too many.
  void compile_all() const;
  /// The variants so far whose device code differs.
  std::size_t variant_count() const;
  /// What a call with these values of `Kernel::sizes` needs. It compiles their variant if need be.
  std::size_t workspace_bytes(const std::vector<std::int64_t>& sizes = {}) const;

  /// Enqueues the work on `stream` and returns. There is an argument for each input, and then for
  /// each output that is not written over an input. A device pointer is to the start of a tensor's
  /// storage, aligned to 16 bytes; what is written overlaps no other tensor. Throws InputError for
  /// a wrong count, a null or misaligned pointer, or a DLPack tensor or a number that does not fit.
  ///
  /// A number for each of the kernel's sizes follows, unless DLPack tensors give them all.
  void launch(std::span<const LaunchArgument> arguments, void* stream = nullptr) const;
  void launch(std::initializer_list<LaunchArgument> arguments, void* stream = nullptr) const {
    launch(std::span(arguments.begin(), arguments.size()), stream);
  }
  /// The same with pointers alone. That of an input passed by value is to host memory, and so
  /// is that of a size, an int64_t.
  void launch(std::span<void* const> pointers, void* stream = nullptr) const;

  /// The same in the caller's workspace, so that it neither allocates nor waits.
  void launch(std::span<const LaunchArgument> arguments, Workspace workspace, void* stream) const;
  void launch(std::initializer_list<LaunchArgument> arguments, Workspace workspace,
              void* stream) const {
    launch(std::span(arguments.begin(), arguments.size()), workspace, stream);
  }
  void launch(std::span<void* const> pointers, Workspace workspace, void* stream) const;

 private:
  struct State;
  explicit Executable(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

}  // namespace kw
