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
  const auto span_record = [&](std::int64_t start_ns, std::int64_t end_ns) {
    return Record{{"start_us", (start_ns - origin) / 1e3}, {"end_us", (end_ns - origin) / 1e3}};
  };
  std::vector<Record> sample_records;
  for (const CounterSample& sample : samples) {
    add_metrics(sample_records.emplace_back(span_record(sample.start_ns, sample.end_ns)),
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
  std::vector<Record> kernel_records;
  for (const Activity& kernel : kernels) {
    kernel_records.emplace_back(span_record(kernel.start_ns + shift, kernel.end_ns + shift))
        .push_back({"name", kernel.name});
  }
  result.details.push_back({"samples", std::move(sample_records)});
  result.details.push_back({"kernels", std::move(kernel_records)});
}

Record totals_of(std::span<const CounterSample> samples, DeviceKind device) {
  Record totals;
  if (samples.empty()) return totals;
  const std::vector<Metric>& metrics = samples.front().metrics;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    if (!has_total(metrics[i].name, device)) continue;
    double total = 0;
    for (const CounterSample& sample : samples) total += sample.metrics[i].value;
    totals.push_back({metrics[i].name, total});
  }
  return totals;
}

}  // namespace

void sample_call(const ProfiledCall& call, const ProfileSettings& settings,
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
      {.metrics = metrics, .interval_us = settings.interval_us, .capacity = settings.capacity},
      [&](const SampleBatch& batch) { std::ranges::copy(batch.samples, back_inserter(samples)); });
  // An interval that is still open at the start or at the stop may not be delivered.
  const std::chrono::nanoseconds idle(std::llround(2e3 * settings.interval_us));
  std::this_thread::sleep_for(idle);
  const std::vector<Activity> kernels = calls.run(settings.calls);
  std::this_thread::sleep_for(idle);
  const bool overflowed = session.stop().overflowed;
  if (overflowed) {
    result.status = Status::inconclusive;
    result.findings.push_back({"overflow", "samples were lost; raise --buffer or --interval"});
  } else if (samples.empty()) {
    throw UnavailableError("the profiler gave no samples; lower --interval");
  }

  const Record totals = totals_of(samples, call.backend().info().kind);
  const std::int64_t needed = settings.calls * bytes_moved(call.graph);
  result.summary = fmt::format("{} samples over {} calls, which need {} bytes", samples.size(),
                               settings.calls, needed);
  for (const auto& [name, total] : totals) {
    result.notes.push_back(fmt::format("{} = {:.12g} in all", name, std::get<double>(total)));
  }
  result.details.insert(result.details.end(), {{"interval_us", settings.interval_us},
                                               {"calls", settings.calls},
                                               {"total_needed_bytes", needed},
                                               {"overflowed", overflowed},
                                               {"totals", totals}});
  if (!samples.empty()) add_timeline(samples, kernels, idle.count(), result);
  if (overflowed) return;
  for (const Expectation& expected : expectations) {
    expected.judge(field_value(totals, expected.name), "all", result);
  }
}

}  // namespace kw
