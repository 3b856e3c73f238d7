#include "kernwright/executable.h"

#include <utility>

#include "api/cpp/call_checker.h"
#include "api/cpp/program_for.h"
#include "harness/database/lookup.h"
#include "harness/kernels/make_program.h"
#include "runtime/device/device_access.h"
#include "runtime/launch/loaded_program.h"

namespace kw {

struct Executable::State {
  Kernel kernel;
  /// Before `loaded`, which it must outlive.
  Device device;
  LoadedProgram loaded;
  CallChecker checker;
};

Executable::Executable(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Program program_for(const Kernel& kernel, const DeviceBackend& device,
                    const KernelOptions& options) {
  const TunedKernel tuned = look_up(options.database, kernel.graph(),
                                    {device.info().target, options.math, options.schedule});
  Program program = make_program(tuned.graph, tuned.options);
  if (const Target* other = other_target(program)) {
    throw InputError("the source of '" + kernel.name() + "' is not for " + program.target.arch +
                     "; open a device with a target such as " + other->arch);
  }
  return program;
}

Executable Executable::compile(const Kernel& kernel, const Device& device,
                               const KernelOptions& options) {
  DeviceBackend& backend = *DeviceAccess::backend(device);
  return Executable(std::make_shared<const State>(
      State{kernel, device, LoadedProgram(backend, program_for(kernel, backend, options)),
            CallChecker(kernel, backend.info())}));
}

const Kernel& Executable::kernel() const { return state_->kernel; }

const Device& Executable::device() const { return state_->device; }

const std::string& Executable::source() const { return state_->loaded.program().source; }

void Executable::launch(std::span<const LaunchArgument> arguments, void* stream) const {
  state_->loaded.launch(state_->checker.pack(arguments).pointers, stream);
}

void Executable::launch(std::span<void* const> pointers, void* stream) const {
  state_->loaded.launch(pointers, stream);
}

}  // namespace kw
