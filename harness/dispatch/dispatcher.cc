#include "harness/dispatch/dispatcher.h"

#include <fmt/core.h>

#include <chrono>
#include <new>
#include <utility>

#include "harness/artifacts/compile/compile_stage.h"
#include "harness/correctness/verify/verify_program.h"
#include "harness/database/lookup.h"
#include "harness/device/open_device.h"
#include "harness/dispatch/quote_program.h"
#include "harness/hardware/health/health_stage.h"
#include "harness/hardware/profile/profile_stage.h"
#include "harness/kernels/kernel_request.h"
#include "harness/kernels/make_program.h"
#include "harness/oracle/reference/reference.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/results/report.h"
#include "harness/run/own_gpu.h"
#include "harness/run/run_program.h"
#include "harness/timing/bench/bench_stage.h"
#include "harness/timing/compare/compare_stage.h"
#include "harness/worker/serve.h"
#include "kernwright/profile.h"
#include "runtime/device/unsupported_error.h"
#include "support/check.h"

namespace kw {
namespace {

using Clock = std::chrono::steady_clock;

/// A generated program that a compiler or a device refuses is a failure, not a mistake of the user.
class Rejection : public Error {
 public:
  using Error::Error;
};

template <class Action>
auto or_rejection(const Graph& graph, Action action) {
  try {
    return action();
  } catch (const SettingsError&) {
    throw;
  } catch (const InputError& error) {
    if (graph.implementation) throw;
    throw Rejection(error.what());
  }
}

VerifySettings verify_settings(const Case& job) {
  return {.seed = job.seed,
          .quick = job.quick,
          .thorough = job.thorough,
          .without = job.without,
          .inputs = job.inputs,
          .save = job.outputs,
          .on_step = tell_step};
}

StageResult save(const Graph& graph, std::span<const HostTensor> outputs, const Case& job,
                 RanOn ran_on) {
  write_outputs(graph, outputs, job.outputs);
  StageResult result = begin_result(graph.name, "run", ran_on);
  result.summary = fmt::format("wrote '{}'; not checked", job.outputs);
  return result;
}

/// `device` is null only for a stage that runs nothing.
StageResult run_stage(const Case& job, const Graph& graph, Program program, DeviceBackend* device,
                      std::span<const HostTensor> inputs, Clock::time_point start) {
  switch (job.stage) {
    case Stage::verify:
      return or_rejection(
          graph, [&] { return verify_program(graph, program, *device, verify_settings(job)); });
    case Stage::bench:
      return or_rejection(
          graph, [&] { return bench_stage(job, graph, std::move(program), *device, start); });
    case Stage::run:
      return save(graph,
                  or_rejection(graph, [&] { return run_program(graph, program, *device, inputs); }),
                  job, ran_on(device->info()));
    case Stage::compile:
      if (find_field(job.settings, kStoredSource) != nullptr)
        program.source = field<std::string>(job.settings, kStoredSource);
      return compile_stage(graph, std::move(program), job.outputs);
    case Stage::profile:
      return or_rejection(graph,
                          [&] { return profile_stage(job, graph, std::move(program), *device); });
    case Stage::health:
    case Stage::tune:
      break;
  }
  internal_error("unknown stage");
}

/// For a kernel in the other vendor's dialect than `current`'s.
std::unique_ptr<DeviceBackend> open_other(const Target& target, const Case& job,
                                          const DeviceInfo& current) {
  if (job.any_device) return open_device({}, target);
  if (current.kind == DeviceKind::emulator) return open_device({DeviceKind::emulator}, target);
  throw UnavailableError(fmt::format("{} cannot run a file that is for {}", current.name,
                                     target.dialect == Dialect::hip ? "HIP" : "CUDA"));
}

}  // namespace

StageResult CaseRunner::answer(const Request& request) {
  program_.reset();
  StageResult result = try_answer(request);
  // A comparison's findings may be about its other program.
  if (program_ && !is_comparison(*request.job)) quote_program(*program_, result);
  return result;
}

StageResult CaseRunner::try_answer(const Request& request) {
  const Case job = request.job.value_or(Case{});
  StageResult failure = begin_result(job.kernel, std::string(to_string(job.stage)), RanOn::none);
  try {
    open(request.placement);
    return request.job ? run(job) : describe_device();
  } catch (const InputError& error) {
    failure.skip("bad_input", error.what());
  } catch (const UnsupportedError& error) {
    failure.skip("unsupported", error.what());
    if (job.stage == Stage::verify) failure.status = Status::inconclusive;
  } catch (const UnavailableError& error) {
    failure.skip("unavailable", error.what());
  } catch (const std::bad_alloc&) {
    failure.skip("unavailable", "not enough host memory");
  } catch (const Rejection& error) {
    failure.fail("rejected", error.what());
  } catch (const ExecutionError& error) {
    if (device_) failure.ran_on = ran_on(device_->info());
    failure.fail("fault", error.what());
  } catch (const std::exception& error) {
    failure.fail("internal_error", error.what());
  }
  return failure;
}

void CaseRunner::open(const Placement& placement) {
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
  if (device_) placement_->device = field<std::string>(device_record(device_->info()), "id");
}

StageResult CaseRunner::describe_device() const {
  StageResult result = begin_result("", "devices", RanOn::none);
  if (device_) {
    result.details = device_record(device_->info());
  } else if (placement_->device == kReferenceDevice) {
    result.details = {{"kind", std::string(kReferenceDevice)}};
  } else {
    result.details = target_record(target_);
  }
  return result;
}

StageResult CaseRunner::run(const Case& job) {
  if (job.stage == Stage::health) return health::answer(job);
  const Clock::time_point start = Clock::now();
  const Graph graph = read_kernel(job.text, job.origin);
  if (job.stage == Stage::tune) return tuning_.answer(job, graph, device_.get());
  tuning_.release();
  // The reference has no target, and no schedule.
  if (job.database.empty() || target_.arch.empty()) return run_kernel(job, graph, start);

  const TunedKernel tuned =
      look_up(job.database, graph, {target_, job.math, job.schedule}, job.set);
  Case tuned_job = job;
  tuned_job.schedule = tuned.options.schedule;
  StageResult result = run_kernel(tuned_job, tuned.graph, start);
  report_tuning(tuned, result);
  return result;
}

StageResult CaseRunner::run_kernel(const Case& job, const Graph& graph, Clock::time_point start) {
  std::vector<HostTensor> inputs;
  if (job.stage == Stage::run) {
    inputs = read_inputs(graph, job.inputs);
    if (!device_) return save(graph, evaluate_reference(graph, inputs), job, RanOn::none);
  }
  check(device_ || job.stage == Stage::compile, "a stage that runs a kernel has a device");

  Program program = make_program(graph, {target_, job.math, job.schedule});
  program_ = program;
  const Target* other = other_target(program);
  if (other == nullptr)
    return run_stage(job, graph, std::move(program), device_.get(), inputs, start);

  std::unique_ptr<DeviceBackend> device;
  if (job.stage != Stage::compile) device = open_other(*other, job, device_->info());
  program.target = *other;
  StageResult result = run_stage(job, graph, std::move(program), device.get(), inputs, start);
  result.details.push_back({"target", other->arch});
  result.notes.push_back(fmt::format("its file is not for {}, so it was taken as {}{}",
                                     target_.arch, other->arch,
                                     result.ran_on == RanOn::emulator ? ", on the emulator" : ""));
  return result;
}

}  // namespace kw
