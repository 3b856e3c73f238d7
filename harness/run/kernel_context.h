#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "harness/database/lookup.h"
#include "harness/kernels/kernel_request.h"
#include "harness/kernels/make_program.h"
#include "harness/results/errors.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// What the dispatcher makes of a request's `kernel`, for `run_stage(request, context)`. An
/// InputError from a stage counts against a generated program, unless it is a SettingsError.
struct KernelContext {
  /// With the params of its entry in the tuning database, if any, and its sizes bound.
  const Graph& graph;
  /// Empty on the device "reference".
  const Program& program;
  /// A device that can run the program. Null on the device "reference".
  std::function<DeviceBackend&()> device;
  /// When the kernel's text began to be read.
  std::chrono::steady_clock::time_point start;
  /// As the request has it, with its sizes.
  const Graph& sized;
  /// Applies the tuning database to that graph at any values.
  std::function<TunedKernel(const Graph&)> tuned = {};
  /// If set, it answers `at`: a callable's program does not follow from its graph.
  std::function<BoundKernel(std::span<const std::int64_t>)> bind = {};

  /// What `graph` and `program` would be at other values of the sizes.
  BoundKernel at(std::span<const std::int64_t> values) const;
};

}  // namespace kw
