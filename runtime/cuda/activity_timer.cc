#include "runtime/cuda/activity_timer.h"

#include <algorithm>
#include <utility>

#include "kernwright/error.h"
#include "runtime/cuda/cupti_activities.h"

namespace kw {

ActivityTimer::ActivityTimer(DeviceBackend& device) : device_(device) {
  if (device.info().kind != DeviceKind::cuda) {
    throw UnavailableError("timing by CUPTI needs an NVIDIA GPU, not " + device.info().name);
  }
  device.synchronize(nullptr);
  start_recording_activities();
}

ActivityTimer::~ActivityTimer() { stop_recording_activities(); }

std::vector<Activity> ActivityTimer::collect(StreamHandle stream) {
  device_.synchronize(stream);
  std::vector<Activity> activities = take_recorded_activities();
  std::ranges::sort(activities, {}, &Activity::start_ns);
  return activities;
}

double busy_us(std::span<const Activity> activities) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> intervals;
  for (const Activity& activity : activities) {
    intervals.emplace_back(activity.start_ns, activity.end_ns);
  }
  std::ranges::sort(intervals);
  std::uint64_t busy_ns = 0;
  std::uint64_t counted_to = 0;
  for (const auto& [start, end] : intervals) {
    if (end <= counted_to) continue;
    busy_ns += end - std::max(start, counted_to);
    counted_to = end;
  }
  return static_cast<double>(busy_ns) / 1e3;
}

double span_us(std::span<const Activity> activities) {
  if (activities.empty()) return 0;
  const auto first = std::ranges::min_element(activities, {}, &Activity::start_ns);
  const auto last = std::ranges::max_element(activities, {}, &Activity::end_ns);
  return static_cast<double>(last->end_ns - first->start_ns) / 1e3;
}

}  // namespace kw
