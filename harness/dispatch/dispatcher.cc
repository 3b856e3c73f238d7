#include "harness/dispatch/dispatcher.h"

#include <fmt/core.h>

#include <chrono>
#include <type_traits>

#include "harness/artifacts/compile/compile_stage.h"
#include "harness/correctness/verify/verify_stage.h"
#include "harness/database/lookup.h"
#include "harness/device/open_device.h"
#include "harness/dispatch/quote_program.h"
#include "harness/hardware/health/health_stage.h"
#include "harness/hardware/profile/profile_stage.h"
#include "harness/kernels/make_program.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/results/report.h"
#include "harness/run/own_gpu.h"
#include "harness/run/run_stage.h"
#include "harness/timing/bench/bench_stage.h"
#include "harness/timing/compare/compare_stage.h"
#include "kernwright/profile.h"
#include "support/check.h"

namespace kw {
namespace {

template <class Action>
StageResult or_rejection(const Graph& graph, Action action) {
  try {
    return action();
  } catch (const SettingsError&) {
    throw;
  } catch (const InputError& error) {
    if (graph.implementation) throw;
    throw Rejection(error.what());
  }
}

/// The tensor files that a request names, if any.
template <class Request>
std::string inputs_of(const Request& request) {
  if constexpr (requires { request.inputs; }) return request.inputs;
  if constexpr (requires { request.settings.inputs; }) return request.settings.inputs;
  return "";
}

/// For a kernel in the other vendor's dialect than `current`'s.
std::unique_ptr<DeviceBackend> open_other(const Target& target, bool any_device,
                                          const DeviceInfo& current) {
  if (any_device) return open_device({}, target);
  if (current.kind == DeviceKind::emulator) return open_device({DeviceKind::emulator}, target);
  throw UnavailableError(fmt::format("{} cannot run a file that is for {}", current.name,
                                     target.dialect == Dialect::hip ? "HIP" : "CUDA"));
}

}  // namespace

StageResult Dispatcher::answer(const Message& message) {
  const Job& job = message.job;
  program_.reset();
  StageResult result = begin_result(job.kernel, job.stage, RanOn::none);
  try {
    open(message.placement);
    if (job.stage.empty()) return describe_device();
    result =
        dispatch<VerifyRequest, RunRequest, CompileRequest, BenchRequest, CompareRequest,
                 TuneRequest, ProfileRequest, health::SurveyRequest, health::MeasureRequest>(job);
  } catch (const std::exception&) {
    add_current_error(result);
    if (device_ && result.finding("fault") != nullptr) result.ran_on = ran_on(device_->info());
  }
  // A comparison's findings may be about its other program.
  if (program_ && job.stage != CompareRequest::kStage) quote_program(*program_, result);
  return result;
}

void Dispatcher::open(const Placement& placement) {
  if (placement == placement_) return;
  placement_.reset();
  tuning_.release();
  device_.reset();
  if (placement.profiles) prepare_profiling();
  std::optional<Target> target;
  if (!placement.target.empty()) target = device_target(placement.target);
  if (!placement.device.empty() && placement.device != kReferenceDevice) {
    const DeviceSpec spec = parse_device_spec(placement.device);
    device_ = open_device(spec.kind ? spec : own_gpu(spec, target), target);
    target = device_->info().target;
  }
  target_ = target.value_or(Target{});
  placement_ = placement;
  // From now on the session names the device that `auto` has chosen.
  if (device_) placement_->device = device_json(device_->info()).at("id").get<std::string>();
}

StageResult Dispatcher::describe_device() const {
  StageResult result = begin_result("", "devices", RanOn::none);
  if (device_) {
    result.details = device_json(device_->info());
  } else if (placement_->device == kReferenceDevice) {
    result.details = {{"kind", std::string(kReferenceDevice)}};
  } else {
    result.details = target_json(target_);
  }
  return result;
}

template <class... Requests>
StageResult Dispatcher::dispatch(const Job& job) {
  StageResult result;
  const bool known =
      ((job.stage == Requests::kStage && (result = run(job.request.get<Requests>()), true)) || ...);
  check(known, "the dispatcher lists every request");
  return result;
}

template <class Request>
StageResult Dispatcher::run(const Request& request) {
  if constexpr (std::is_same_v<Request, TuneRequest>) {
    return tuning_.run(request, device_.get());
  } else if constexpr (requires { request.kernel; }) {
    return run_on_kernel(request.kernel, inputs_of(request),
                         [&](const KernelContext& context) { return run_stage(request, context); });
  } else {
    return run_stage(request);
  }
}

StageResult Dispatcher::run_on_kernel(const KernelRequest& kernel, const std::string& inputs,
                                      const KernelStage& stage) {
  const auto start = std::chrono::steady_clock::now();
  tuning_.release();
  const Graph given = sized_by_files(read_kernel(kernel), inputs);
  // The reference has no target, and no schedule.
  if (target_.arch.empty()) return stage({without_sizes(given), Program{}, nullptr, start, given});

  const auto tune = [&](const Graph& graph) {
    return look_up(kernel.database, graph, {target_, kernel.math, kernel.schedule}, kernel.set);
  };
  const TunedKernel tuned = tune(given);
  Program& program = program_.emplace(make_program(tuned.graph, tuned.options));
  const Target* other = other_target(program);
  if (other != nullptr) program.target = *other;
  std::unique_ptr<DeviceBackend> other_device;
  const auto device = [&]() -> DeviceBackend& {
    check(device_ != nullptr, "a stage that runs a kernel has a device");
    if (other == nullptr) return *device_;
    if (!other_device) other_device = open_other(*other, kernel.any_device, device_->info());
    return *other_device;
  };
  StageResult result = or_rejection(given, [&] {
    return stage({without_sizes(tuned.graph), program, device, start, given, tune});
  });
  if (other != nullptr) {
    result.details["target"] = other->arch;
    result.notes.push_back(
        fmt::format("its file is not for {}, so it was taken as {}{}", target_.arch, other->arch,
                    result.ran_on == RanOn::emulator ? ", on the emulator" : ""));
  }
  report_tuning(tuned, result);
  return result;
}

}  // namespace kw
