#include "harness/hardware/profile/profile_stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/emulator.h"
#include "harness/artifacts/compile/compile_stage.h"
#include "harness/hardware/profile/evidence.h"
#include "harness/hardware/profile/expectations.h"
#include "harness/hardware/profile/metric_json.h"
#include "harness/hardware/profile/metrics.h"
#include "harness/hardware/profile/sample_call.h"
#include "harness/timing/bench/cold_timer.h"
#include "harness/timing/bench/l2_evictor.h"
#include "harness/worker/serve.h"
#include "kernwright/profile.h"
#include "runtime/foreign/probe.h"
#include "support/suggest.h"
#include "support/text.h"

namespace kw {
namespace {

/// On a GPU the call starts with a cold L2: in each pass, if it is one range.
std::vector<ProfileRange> count_call(const ProfiledCall& call,
                                     const std::vector<std::string>& metrics, bool whole_call) {
  tell_step("counting");
  const Program& program = call.loaded.program();
  std::optional<L2Evictor> l2;
  if (!call.is_emulated()) l2.emplace(call.backend()).evict();

  // A fill may count as a kernel.
  const auto most_kernels = std::ssize(program.launches) + std::ssize(program.buffers);
  ProfileSession session(call.device,
                         {.metrics = metrics,
                          .mode = whole_call ? RangeMode::named : RangeMode::per_kernel,
                          .max_ranges = whole_call ? 1 : static_cast<int>(most_kernels)});
  for (std::size_t i = 0; i < program.buffers.size(); ++i) {
    if (program.buffers[i].role != BufferRole::in_place) continue;
    session.preserve(call.tensors.pointers()[i], program.buffers[i].bytes());
  }
  session.replay([&] {
    if (!whole_call) return call.launch();
    if (l2) l2->evict();
    session.push(call.graph.name);
    call.launch();
    session.pop();
  });
  auto [ranges, dropped] = session.collect();
  if (dropped != 0)
    throw UnavailableError(fmt::format("the profiler dropped {} range(s)", dropped));
  if (!whole_call && !program.calls_host() && ranges.size() == program.launches.size()) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      ranges[i].name = foreign::source_name(program.launches[i].kernel);
    }
  }
  return ranges;
}

std::optional<double> most_spilled_bytes(const ProfiledCall& call) {
  try {
    const StageResult compiled =
        run_stage(CompileRequest{},
                  {.graph = call.graph, .program = call.loaded.program(), .sized = call.graph});
    std::optional<double> most;
    for (const Json& kernel : compiled.details.at("kernels")) {
      most = std::max(most, find_number(kernel, "spill_bytes"));
    }
    return most;
  } catch (const Error&) {
    // The emulator needs no vendor's compiler, and takes some source that one would not.
    return std::nullopt;
  }
}

/// `counts` is what the emulator adds to. Gives the ranges that the diagnosis rests on.
std::vector<ProfileRange> add_diagnosis(const ProfiledCall& call, Counts& counts,
                                        StageResult& result) {
  const DeviceInfo& device = call.backend().info();
  const std::vector<std::string> metrics =
      diagnostic_metrics(*counters_of(call.backend()).catalog(CounterMode::ranges), device);
  std::optional<double> kernel_us;
  if (!call.is_emulated()) {
    kernel_us = ColdTimer(call.backend()).time(call.loaded, call.tensors.pointers()).kernel_us;
  }
  counts = {};
  std::vector<ProfileRange> ranges = count_call(call, metrics, /*whole_call=*/true);
  if (ranges.empty()) throw UnavailableError("the profiler gave no range for the call");

  const Work work = work_of(call.graph);
  std::vector<InputMemory> inputs;
  inputs.reserve(call.graph.inputs.size());
  for (const Input& input : call.graph.inputs) {
    inputs.push_back({call.tensors.pointers()[inputs.size()], needed_bytes(call.graph, input)});
  }
  Evidence evidence = call.is_emulated() ? evidence_from_counts(counts, work, inputs)
                                         : evidence_from_metrics(ranges[0], work);
  evidence.kernel_us = kernel_us;
  if (kernel_us > 0 && device.target.memory_bandwidth > 0) {
    evidence.efficiency = floor_us(device.target, work.bytes()) / *kernel_us;
  }
  evidence.spill_bytes = most_spilled_bytes(call);

  Json diagnosis = diagnose(evidence);
  result.summary += diagnosis.at("summary").get<std::string>();
  add_metrics(diagnosis, ranges[0].metrics);
  result.details["diagnosis"] = std::move(diagnosis);
  return ranges;
}

void list_in_notes(std::span<const ProfileRange> ranges, StageResult& result) {
  for (const ProfileRange& range : ranges) {
    for (const Metric& metric : range.metrics) {
      result.notes.push_back(
          fmt::format("{}: {} = {:.12g}", range.name, metric.name, metric.value));
    }
  }
}

void judge(const Expectation& expected, std::span<const ProfileRange> ranges, StageResult& result) {
  if (expected.needs_diagnosis()) {
    const auto& diagnosis = result.details.at("diagnosis");
    const std::string_view figure = expected.name == "limit"
                                        ? figure_behind(plain_text(expected.bound))
                                        : std::string_view(expected.name);
    if (!diagnosis.contains(std::string(figure))) {
      return expected.leave_undecided(fmt::format("this device gives no {}", figure), result);
    }
    return expected.judge(diagnosis.at(expected.name), "", result);
  }
  if (ranges.empty()) expected.leave_undecided("nothing was launched", result);
  for (const ProfileRange& range : ranges) {
    expected.judge(range.value(expected.name), range.name, result);
  }
}

/// Those asked for, and those that expectations name.
std::vector<std::string> metrics_to_count(const ProfileRequest& request,
                                          std::span<const Expectation> expectations) {
  std::vector<std::string> metrics = split_list(request.metrics);
  for (const Expectation& expected : expectations) {
    if (expected.needs_diagnosis()) continue;
    const bool emulated = std::ranges::count(kCountNames, expected.name, &CountName::name) != 0;
    if (const std::string hint = did_you_mean(expected.name, figure_names());
        !hint.empty() && !emulated) {
      throw InputError(fmt::format("unknown figure '{}'{}", expected.name, hint));
    }
    metrics.push_back(expected.name);
  }
  return metrics;
}

void profile_call(const ProfiledCall& call, const ProfileRequest& request, Counts& counts,
                  StageResult& result) {
  const std::vector<Expectation> expectations = parse_expectations(request.expect);
  const std::vector<std::string> metrics = metrics_to_count(request, expectations);
  call.warm_up();
  if (request.sample) return sample_call(call, request, metrics, expectations, result);

  if (call.is_emulated()) result.summary = "emulated: ";
  std::vector<ProfileRange> ranges;
  if (!metrics.empty()) ranges = count_call(call, metrics, request.whole_call);
  list_in_notes(ranges, result);
  if (split_list(request.metrics).empty() ||
      std::ranges::any_of(expectations, &Expectation::needs_diagnosis)) {
    std::vector<ProfileRange> diagnosed = add_diagnosis(call, counts, result);
    if (metrics.empty()) ranges = std::move(diagnosed);
  } else {
    result.summary += fmt::format("{} range{}", ranges.size(), ranges.size() == 1 ? "" : "s");
  }
  result.details["ranges"] = ranges_json(ranges);
  for (const Expectation& expected : expectations) judge(expected, ranges, result);
}

}  // namespace

StageResult run_stage(const ProfileRequest& request, const KernelContext& context) {
  DeviceBackend& device = context.device();
  Counts counts;
  std::unique_ptr<DeviceBackend> emulator;
  if (device.info().kind == DeviceKind::emulator) {
    emulator = open_emulator(context.program.target, {.counts = &counts});
  }
  const ProfiledCall call(context.graph, context.program, emulator ? *emulator : device,
                          request.seed);
  StageResult result = begin_result(context.graph.name, "profile", ran_on(device.info()));
  result.details["emulated"] = call.is_emulated();
  blaming_settings([&] { profile_call(call, request, counts, result); });
  return result;
}

}  // namespace kw
