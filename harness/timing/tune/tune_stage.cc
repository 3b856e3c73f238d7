#include "harness/timing/tune/tune_stage.h"

#include <fmt/core.h>

#include "harness/kernels/make_program.h"
#include "runtime/compile/compiler.h"
#include "runtime/launch/host_module.h"
#include "support/check.h"

namespace kw {
namespace {

template <class AnyTarget, class Visitor>
void for_each_number(AnyTarget& target, Visitor visit) {
  auto& [name, arch, dialect, warp, sms, threads, blocks, block_threads, registers, shared,
         block_shared, cluster, l2, bandwidth, l3] = target;
  int index = 0;
  const auto each = [&](auto&... numbers) { (visit(std::to_string(index++), numbers), ...); };
  each(dialect, warp, sms, threads, blocks, block_threads, registers, shared, block_shared, cluster,
       l2, bandwidth, l3);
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

Record whole_target_record(const Target& target) {
  Record record{{"name", target.name}, {"arch", target.arch}};
  for_each_number(target, [&](const std::string& key, auto number) {
    record.push_back({key, static_cast<std::int64_t>(number)});
  });
  return record;
}

Target read_whole_target(const Record& record) {
  Target target{field<std::string>(record, "name"), field<std::string>(record, "arch")};
  for_each_number(target, [&]<class T>(const std::string& key, T& number) {
    number = static_cast<T>(field<std::int64_t>(record, key));
  });
  return target;
}

Record tune_settings(TuneStep step, const Target& target, double cutoff_us) {
  return {{"step", static_cast<std::int64_t>(step)},
          {"target", whole_target_record(target)},
          {"cutoff_us", cutoff_us}};
}

StageResult TuneStage::answer(const Case& job, const Graph& graph, DeviceBackend* device) {
  StageResult result = begin_result(job.kernel, "tune", RanOn::none);
  const auto step = static_cast<TuneStep>(field<std::int64_t>(job.settings, "step"));
  check(device != nullptr || step == TuneStep::compile, "the tuner's worker has a device");
  if (step == TuneStep::describe) {
    result.details = whole_target_record(device->info().target);
    return result;
  }

  const Target target = read_whole_target(field<Record>(job.settings, "target"));
  Program program = make_program(graph, {target, job.math, job.schedule});
  if (other_target(program) != nullptr) {
    throw UnavailableError(fmt::format("its file is not for {}", target.arch));
  }
  if (step == TuneStep::compile) {
    fill_cache(program, device);
  } else if (step == TuneStep::prepare) {
    release();
    rig_ = std::make_unique<TrialRig>(graph, program, *device, make_timer_(*device), job.seed);
  } else {
    check(rig_ != nullptr, "a worker is prepared before it measures");
    result.details = trial_result_record(
        rig_->measure(std::move(program), field<double>(job.settings, "cutoff_us")));
    if (rig_->is_spoilt()) release();
    result.details.push_back({"prepared", rig_ != nullptr});
  }
  return result;
}

}  // namespace kw
