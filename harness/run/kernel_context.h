#pragma once

#include <chrono>
#include <functional>

#include "harness/kernels/kernel_request.h"
#include "harness/results/errors.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// What the dispatcher makes of a request's `kernel`, for `run_stage(request, context)`. An
/// InputError from a stage counts against a generated program, unless it is a SettingsError.
struct KernelContext {
  /// With the params of its entry in the tuning database, if any.
  const Graph& graph;
  /// Empty on the device "reference".
  const Program& program;
  /// A device that can run the program. Null on the device "reference".
  std::function<DeviceBackend&()> device;
  /// When the kernel's text began to be read.
  std::chrono::steady_clock::time_point start;
};

}  // namespace kw
