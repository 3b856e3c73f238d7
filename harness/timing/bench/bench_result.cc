#include "harness/timing/bench/bench_result.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "emulator/counts.h"
#include "harness/device/open_device.h"
#include "harness/timing/bench/statistics.h"
#include "kernwright/error.h"

namespace kw {
namespace {

Json distribution(const std::vector<double>& times) {
  const Estimate typical = estimate_series(times);
  return {{"min", quantile(times, 0)},
          {"q1", quantile(times, 0.25)},
          {"median", median(times)},
          {"q3", quantile(times, 0.75)},
          {"max", quantile(times, 1)},
          {"mean", mean(times)},
          {"stdev", standard_deviation(times)},
          {"typical", typical.value},
          {"standard_error", typical.standard_error},
          {"degrees_of_freedom", typical.degrees_of_freedom}};
}

void add_rates(StageResult& result, double kernel_us, const Work& work, const Target& target) {
  if (work.elements > 0)
    result.details.update({{"elements_per_s", work.elements / kernel_us * 1e6}});
  if (work.bytes() == 0) return;
  const double gb_per_s = work.bytes() / kernel_us / 1e3;
  result.details.update({{"gb_per_s", gb_per_s}});
  result.summary += fmt::format("  {:6.1f} GB/s", gb_per_s);
  if (target.memory_bandwidth <= 0) return;
  const double floor = floor_us(target, work.bytes());
  result.details.update({{"share_of_peak", gb_per_s / target.memory_bandwidth},
                         {"floor_us", floor},
                         {"efficiency", floor / kernel_us}});
  result.summary += fmt::format("  efficiency {:.2f}", floor / kernel_us);
}

void add_caveats(StageResult& result, const Measurement& measurement,
                 const TimingOptions& options) {
  if (measurement.only_throttled) {
    result.status = Status::inconclusive;
    result.findings.push_back(
        {"throttled", fmt::format("every sample ran under {}% of the peak clock; if the clocks "
                                  "are locked on purpose, pass --throttle 0",
                                  options.throttle_percent)});
    return;
  }
  if (measurement.throttled > 0) {
    result.notes.push_back(fmt::format("dropped {} throttled sample(s)", measurement.throttled));
  }
  if (measurement.timed_out) {
    result.notes.push_back(fmt::format("--max-time ended it after {} sample(s), before --stop {}",
                                       measurement.samples.size(), to_string(options.stop)));
  }
}

}  // namespace

double floor_us(const Target& target, std::int64_t bytes) {
  // Both were measured on an H100, where they give 3250 GB/s.
  constexpr double kStartUs = 1.5;
  constexpr double kReachableShareOfPeak = 0.97;
  return kStartUs + bytes / (kReachableShareOfPeak * target.memory_bandwidth * 1e3);
}

void require_emulator_for_counts(const std::string& device) {
  if (parse_device_spec(device).kind.value_or(DeviceKind::emulator) == DeviceKind::emulator) return;
  throw InputError(fmt::format("--counts come from the emulator, not from {}", device));
}

void add_work(StageResult& result, const Work& work) {
  result.details.update({{"elements", work.elements},
                         {"bytes", work.bytes()},
                         {"bytes_read", work.bytes_read},
                         {"bytes_written", work.bytes_written}});
}

void add_measurement(StageResult& result, const Measurement& measurement,
                     const TimingOptions& options, const Work& work, const Target& target) {
  const Timing timing = medians(measurement.samples);
  const std::vector<double> times = column(measurement.samples, &Timing::kernel_us);
  JsonList parts;
  parts.reserve(timing.parts.size());
  for (const Timing::Part& part : timing.parts) {
    parts.push_back({{"name", part.name}, {"us", part.us}});
  }
  result.details.update(
      {{"kernel_us", timing.kernel_us},
       {"span_us", timing.span_us},
       {"activities", std::move(parts)},
       {"samples", std::ssize(times)},
       {"throttled_samples", measurement.throttled},
       {"stopped_by", std::string(measurement.timed_out ? "timeout" : to_string(options.stop))},
       {"kernel_times", distribution(times)},
       {"span_times", distribution(column(measurement.samples, &Timing::span_us))}});
  result.summary += fmt::format("{:9.2f} us", timing.kernel_us);
  if (times.size() > 1) {
    result.details.update({{"noise", relative_deviation(times)}});
    result.summary += fmt::format("  noise {:4.1f}%", 100 * relative_deviation(times));
  }
  result.summary += fmt::format("  span {:9.2f} us", timing.span_us);
  if (measurement.batch_us) {
    result.details.update({{"batch_us", *measurement.batch_us}});
    result.summary += fmt::format("  batch {:9.2f} us", *measurement.batch_us);
  }
  if (timing.clock_mhz > 0) result.details.update({{"sm_clock_mhz", timing.clock_mhz}});
  if (timing.clock_share > 0) result.details.update({{"share_of_peak_clock", timing.clock_share}});
  if (timing.kernel_us > 0) add_rates(result, timing.kernel_us, work, target);
  add_caveats(result, measurement, options);
}

void add_counts(StageResult& result, const Counts& counts) {
  Json record = Json::object();
  for (const auto& [name, count, description] : kCountNames)
    record[std::string(name)] = counts.*count;
  result.details.update({{"emulated_counts", std::move(record)}});
  result.summary += fmt::format(
      "emulated, not timed: read {} B in {} sectors, wrote {} B in {} sectors, {} barriers",
      counts.global_bytes_read, counts.global_sectors_read, counts.global_bytes_written,
      counts.global_sectors_written, counts.barriers + counts.cluster_barriers);
}

void add_state(StageResult& result, const Json& state) {
  if (state.empty()) return;
  result.add_first(state);
  result.summary =
      state.at("state").get<std::string>() + (result.summary.empty() ? "" : "  ") + result.summary;
}

std::vector<StageResult> without_skipped_states(std::span<const StageResult> results) {
  const auto kernel = [](const StageResult& result) {
    return std::pair(text_or_empty(result.details, "file"), result.kernel);
  };
  std::set<std::pair<std::string, std::string>> tried;
  for (const StageResult& result : results) {
    if (result.finding(kSkippedState) == nullptr) tried.insert(kernel(result));
  }
  std::vector<StageResult> kept;
  for (const StageResult& result : results) {
    if (result.finding(kSkippedState) == nullptr || !tried.contains(kernel(result))) {
      kept.push_back(result);
    }
  }
  return kept;
}

GeometricMean geometric_mean(std::span<const StageResult> results, std::string_view key) {
  double sum_of_logs = 0;
  int count = 0;
  for (const StageResult& result : results) {
    if (!result.details.contains(key)) continue;
    sum_of_logs += std::log(result.details.at(key).get<double>());
    ++count;
  }
  return {std::exp(sum_of_logs / count), count};
}

}  // namespace kw
