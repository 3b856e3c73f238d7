#include "harness/hardware/profile/sample_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "harness/hardware/profile/metric_json.h"
#include "harness/hardware/profile/metrics.h"
#include "harness/worker/serve.h"
#include "kernwright/error.h"
#include "kernwright/profile.h"
#include "runtime/cuda/activity_timer.h"

namespace kw {
namespace {

/// Makes the calls, and tells when their kernels ran: by CUPTI, or else each whole call by events.
class TimedCalls {
 public:
  explicit TimedCalls(const ProfiledCall& call) : call_(call) {
    if (call.backend().info().kind == DeviceKind::cuda) timer_.emplace(call.backend());
  }

  std::vector<Activity> run(std::int64_t calls) {
    std::vector<Event> events;
    for (std::int64_t i = 0; i < calls; ++i) {
      if (!timer_) events.emplace_back(call_.backend()).record();
      call_.launch();
      if (!timer_) events.emplace_back(call_.backend()).record();
    }
    call_.device.synchronize();
    if (timer_) return timer_->collect();
    const auto ns = [&](std::size_t event) -> std::uint64_t {
      return std::llround(events[event].us_since(events[0]) * 1e3);
    };
    std::vector<Activity> spans;
    for (std::size_t i = 0; i < events.size(); i += 2) {
      spans.push_back({call_.graph.name, ns(i), ns(i + 1)});
    }
    return spans;
  }

 private:
  const ProfiledCall& call_;
  std::optional<ActivityTimer> timer_;
};

void add_timeline(std::span<const CounterSample> samples, std::span<const Activity> kernels,
                  std::int64_t idle_ns, StageResult& result) {
  const std::int64_t origin = samples.front().start_ns;
  const auto span_json = [&](std::int64_t start_ns, std::int64_t end_ns) {
    return Json{{"start_us", (start_ns - origin) / 1e3}, {"end_us", (end_ns - origin) / 1e3}};
  };
  JsonList sample_records;
  for (const CounterSample& sample : samples) {
    add_metrics(sample_records.emplace_back(span_json(sample.start_ns, sample.end_ns)),
                sample.metrics);
  }

  std::int64_t shift = 0;
  if (!kernels.empty()) {
    const auto first = static_cast<std::int64_t>(kernels.front().start_ns);
    if (first < origin || first > samples.back().end_ns) {
      shift = samples.back().end_ns - idle_ns - static_cast<std::int64_t>(kernels.back().end_ns);
      result.notes.emplace_back("the kernels have another clock, so their place is approximate");
    }
  }
  JsonList kernel_records;
  for (const Activity& kernel : kernels) {
    kernel_records.emplace_back(span_json(kernel.start_ns + shift, kernel.end_ns + shift))["name"] =
        kernel.name;
  }
  result.details["samples"] = std::move(sample_records);
  result.details["kernels"] = std::move(kernel_records);
}

Json totals_of(std::span<const CounterSample> samples, DeviceKind device) {
  Json totals = Json::object();
  if (samples.empty()) return totals;
  const std::vector<Metric>& metrics = samples.front().metrics;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    if (!has_total(metrics[i].name, device)) continue;
    double total = 0;
    for (const CounterSample& sample : samples) total += sample.metrics[i].value;
    totals[metrics[i].name] = total;
  }
  return totals;
}

}  // namespace

void sample_call(const ProfiledCall& call, const ProfileRequest& request,
                 const std::vector<std::string>& metrics, std::span<const Expectation> expectations,
                 StageResult& result) {
  for (const Expectation& expected : expectations) {
    if (has_total(expected.name, call.backend().info().kind)) continue;
    throw InputError("with --sample, an expectation is of a metric's total; '" + expected.name +
                     "' has none");
  }
  tell_step("sampling");
  TimedCalls calls(call);
  std::vector<CounterSample> samples;
  SamplingSession session(
      call.device,
      {.metrics = metrics, .interval_us = request.interval_us, .capacity = request.capacity},
      [&](const SampleBatch& batch) { std::ranges::copy(batch.samples, back_inserter(samples)); });
  // An interval that is still open at the start or at the stop may not be delivered.
  const std::chrono::nanoseconds idle(std::llround(2e3 * request.interval_us));
  std::this_thread::sleep_for(idle);
  const std::vector<Activity> kernels = calls.run(request.calls);
  std::this_thread::sleep_for(idle);
  const bool overflowed = session.stop().overflowed;
  if (overflowed) {
    result.status = Status::inconclusive;
    result.findings.push_back({"overflow", "samples were lost; raise --buffer or --interval"});
  } else if (samples.empty()) {
    throw UnavailableError("the profiler gave no samples; lower --interval");
  }

  const Json totals = totals_of(samples, call.backend().info().kind);
  const std::int64_t needed = request.calls * bytes_moved(call.graph);
  result.summary = fmt::format("{} samples over {} calls, which need {} bytes", samples.size(),
                               request.calls, needed);
  for (const auto& [name, total] : totals.items()) {
    result.notes.push_back(fmt::format("{} = {:.12g} in all", name, total.get<double>()));
  }
  result.details.update({{"interval_us", request.interval_us},
                         {"calls", request.calls},
                         {"total_needed_bytes", needed},
                         {"overflowed", overflowed},
                         {"totals", totals}});
  if (!samples.empty()) add_timeline(samples, kernels, idle.count(), result);
  if (overflowed) return;
  for (const Expectation& expected : expectations) {
    expected.judge(totals.at(expected.name), "all", result);
  }
}

}  // namespace kw
