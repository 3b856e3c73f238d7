#include "kernwright/executable.h"

#include <llvm/ADT/SmallVector.h>

#include <utility>

#include "api/cpp/call_checker.h"
#include "api/cpp/variants.h"
#include "ir/sizes.h"
#include "runtime/device/device_access.h"

namespace kw {

struct Executable::State {
  State(Kernel of, Device on, const KernelOptions& options)
      : kernel(std::move(of)),
        device(std::move(on)),
        variants(kernel, *DeviceAccess::backend(device), options),
        first(variants.serving(values_of(kernel.sizes()))),
        checker(kernel, DeviceAccess::backend(device)->info()) {}

  const LoadedProgram& serving(std::span<const std::int64_t> sizes) const {
    return sizes.empty() ? first : variants.serving(sizes);
  }

  void launch(std::span<const LaunchArgument> arguments, void* stream, CallOptions options) const {
    PackedCall call;
    checker.pack(arguments, call);
    options.sizes = call.sizes;
    serving(call.sizes).launch(call.pointers, stream, options);
  }

  void launch(std::span<void* const> pointers, void* stream, CallOptions options) const {
    llvm::SmallVector<std::int64_t> sizes;
    pointers = checker.take_sizes(pointers, sizes);
    options.sizes = sizes;
    serving(sizes).launch(pointers, stream, options);
  }

  Kernel kernel;
  /// Before `variants`, which it must outlive.
  Device device;
  mutable Variants variants;
  const LoadedProgram& first;
  CallChecker checker;
};

namespace {

CallOptions in(Workspace workspace) {
  return {.workspace = std::span(static_cast<std::byte*>(workspace.data), workspace.bytes)};
}

}  // namespace

Executable::Executable(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Executable Executable::compile(const Kernel& kernel, const Device& device,
                               const KernelOptions& options) {
  return Executable(std::make_shared<const State>(kernel, device, options));
}

const Kernel& Executable::kernel() const { return state_->kernel; }

const Device& Executable::device() const { return state_->device; }

const std::string& Executable::source() const { return state_->first.program().source; }

void Executable::compile_all() const { state_->variants.load_all(); }

std::size_t Executable::variant_count() const { return state_->variants.count(); }

std::size_t Executable::workspace_bytes(const std::vector<std::int64_t>& sizes) const {
  check_values(kernel().graph(), sizes);
  return state_->serving(sizes).workspace_bytes(sizes);
}

void Executable::launch(std::span<const LaunchArgument> arguments, void* stream) const {
  state_->launch(arguments, stream, {});
}

void Executable::launch(std::span<void* const> pointers, void* stream) const {
  state_->launch(pointers, stream, {});
}

void Executable::launch(std::span<const LaunchArgument> arguments, Workspace workspace,
                        void* stream) const {
  state_->launch(arguments, stream, in(workspace));
}

void Executable::launch(std::span<void* const> pointers, Workspace workspace, void* stream) const {
  state_->launch(pointers, stream, in(workspace));
}

}  // namespace kw
