#include "harness/hardware/health/lanes.h"

#include <algorithm>

#include "kernwright/error.h"
#include "runtime/device/handles.h"

namespace kw::health {
namespace {

constexpr int kWarmUps = 10;
constexpr int kSamples = 15;

/// A start and an end for each sample. Empty on the emulator.
using Events = std::vector<Event>;

void enqueue(const Lane& lane, Events& events, int round) {
  if (events.empty() && round != 0) return;
  const bool is_timed = !events.empty() && round >= 0;
  if (lane.prepare) lane.prepare();
  if (is_timed) events[2 * round].record(lane.stream);
  lane.run();
  if (is_timed) events[2 * round + 1].record(lane.stream);
}

double median_gb_per_s(const Lane& lane, const Events& events) {
  lane.device->synchronize(lane.stream);
  if (events.empty()) return 0;
  std::vector<double> times(kSamples);
  for (std::size_t i = 0; i < times.size(); ++i)
    times[i] = events[2 * i + 1].us_since(events[2 * i]);
  std::ranges::sort(times);
  const double median_us = times[kSamples / 2];
  return median_us > 0 ? static_cast<double>(lane.traffic) / median_us / 1e3 : 0;
}

}  // namespace

void attempt(Measurement& measurement, const std::function<void()>& action) {
  if (measurement.problem) return;
  try {
    action();
  } catch (const ExecutionError& error) {
    measurement.problem = {"fault", error.what()};
  } catch (const UnavailableError& error) {
    measurement.problem = {"unavailable", error.what()};
  } catch (const InputError& error) {
    measurement.problem = {"rejected", error.what()};
  }
}

std::vector<double> time_together(std::span<const Lane> lanes) {
  std::vector<Events> events(lanes.size());
  const auto for_each_lane = [&](const auto& action) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      attempt(*lanes[i].measurement, [&] { action(i); });
    }
  };
  for_each_lane([&](std::size_t i) {
    if (lanes[i].device->info().kind == DeviceKind::emulator) return;
    events[i].reserve(2 * kSamples);
    while (events[i].size() < 2 * kSamples) events[i].emplace_back(*lanes[i].device);
  });
  // Nothing waits until all is enqueued, so no device idles and no launch's latency is timed.
  for (int round = -kWarmUps; round < kSamples; ++round) {
    for_each_lane([&](std::size_t i) { enqueue(lanes[i], events[i], round); });
  }
  std::vector<double> speeds(lanes.size());
  for_each_lane([&](std::size_t i) { speeds[i] = median_gb_per_s(lanes[i], events[i]); });
  return speeds;
}

}  // namespace kw::health
