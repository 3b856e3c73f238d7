#include "harness/timing/tune/tune_stage.h"

#include <fmt/core.h>

#include <tuple>

#include "harness/kernels/make_program.h"
#include "runtime/compile/compiler.h"
#include "runtime/launch/host_module.h"
#include "support/check.h"

namespace kw {
namespace {

/// A structured binding, so that a new member cannot be forgotten here. All targets have one set of
/// costs.
auto members_of(auto& target) {
  auto& [name, arch, dialect, warp, sms, threads, blocks, block_threads, registers, shared,
         block_shared, cluster, l2, bandwidth, l3, costs] = target;
  return std::tie(name, arch, dialect, warp, sms, threads, blocks, block_threads, registers, shared,
                  block_shared, cluster, l2, bandwidth, l3);
}

void fill_cache(const Program& program, DeviceBackend* device) {
  if (!program.foreign) host_module_object(program);
  if (program.launches.empty()) return;
  if (device != nullptr) {
    device->compile(program);
  } else {
    compile_program(program);
  }
}

}  // namespace

void to_json(Json& json, const Target& target) { json = members_of(target); }

void from_json(const Json& json, Target& target) {
  std::size_t index = 0;
  std::apply([&](auto&... members) { (json.at(index++).get_to(members), ...); },
             members_of(target));
}

StageResult TuneStage::run(const TuneRequest& request, DeviceBackend* device) {
  const auto& [kernel, step, target, cutoff_us, seed] = request;
  StageResult result = begin_result(kernel.name, "tune", RanOn::none);
  check(device != nullptr || step == TuneStep::compile, "the tuner's worker has a device");
  if (step == TuneStep::describe) {
    result.details["target"] = device->info().target;
    return result;
  }

  const Graph graph = read_kernel(kernel);
  Program program = make_program(graph, {target, kernel.math, kernel.schedule});
  if (other_target(program) != nullptr) {
    throw UnavailableError(fmt::format("its file is not for {}", target.arch));
  }
  if (step == TuneStep::compile) {
    fill_cache(program, device);
  } else if (step == TuneStep::prepare) {
    release();
    measurer_ = std::make_unique<TrialMeasurer>(without_sizes(graph), program, *device,
                                                make_timer_(*device), seed);
  } else {
    check(measurer_ != nullptr, "a worker is prepared before it measures");
    result.details = measurer_->measure(std::move(program), cutoff_us);
    if (measurer_->is_spoilt()) release();
    result.details["prepared"] = measurer_ != nullptr;
  }
  return result;
}

}  // namespace kw
