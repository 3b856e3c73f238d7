#include "harness/timing/bench/gpu_sampler.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "kernwright/error.h"

namespace kw {
namespace {

[[noreturn]] void fail_for_lost_records() {
  throw UnavailableError("the GPU's activity records are incomplete; is a profiler attached?");
}

}  // namespace

std::vector<Timing> split_into_calls(std::span<const Activity> activities,
                                     const SampleLayout& layout) {
  const int before = layout.starts_with_gate ? 1 : 0;
  const int after = layout.ends_with_clock ? 1 : 0;
  std::vector<Timing> timings;
  auto eviction = std::ranges::find(activities, layout.eviction_grid, &Activity::grid);
  while (eviction != activities.end()) {
    const auto first = eviction + 1;
    eviction = std::ranges::find(first, activities.end(), layout.eviction_grid, &Activity::grid);
    if (eviction - first < before + after) fail_for_lost_records();
    const std::span<const Activity> call(first + before, eviction - after);
    Timing& timing = timings.emplace_back(Timing{busy_us(call), span_us(call)});
    for (const Activity& part : call) timing.parts.push_back({part.name, span_us({&part, 1})});
  }
  return timings;
}

GpuSampler::GpuSampler(DeviceBackend& device, const Options& options)
    : device_(device), options_(options), start_(device), end_(device) {
  if (device.info().kind == DeviceKind::emulator) {
    throw UnavailableError("the emulator gives no timings");
  }
  if (options.timer == TimerKind::cupti ||
      (options.timer == TimerKind::automatic && device.info().kind == DeviceKind::cuda)) {
    try {
      activities_.emplace(device);
      timer_ = TimerKind::cupti;
    } catch (const UnavailableError& error) {
      if (options.timer == TimerKind::cupti) throw;
      notes_.push_back(std::string("timed by events, which add microseconds: ") + error.what());
    }
  }
  l2_.emplace(device, options.stream);

  const bool blocks = timer_ == TimerKind::events || options.blocking == Blocking::always;
  if (!blocks && !options.measures_clock) return;
  try {
    instruments_.emplace(device, options.stream);
    can_block_ = options.blocking != Blocking::never;
  } catch (const UnavailableError& error) {
    notes_.push_back(std::string("no clocks and no blocking kernel: ") + error.what());
  }
}

bool GpuSampler::run(const std::function<void()>& enqueue, bool blocked) {
  if (!blocked || !can_block_) {
    enqueue();
    device_.synchronize(options_.stream);
    return true;
  }
  if (instruments_->blocked(enqueue)) return true;
  can_block_ = false;
  notes_.emplace_back(
      "the call seems to wait for the GPU, so it was timed with no blocking kernel, and launch "
      "cost counts; --block never saves finding that out");
  return false;
}

// The first use of a kernel or an event may load or allocate, which waits for a blocked stream.
void GpuSampler::exercise(const Call& call) {
  start_.record(options_.stream);
  call(options_.stream);
  end_.record(options_.stream);
  device_.synchronize(options_.stream);
}

void GpuSampler::warm_up(const Call& call) {
  if (timer_ == TimerKind::cupti && !activities_) activities_.emplace(device_);
  l2_->evict();
  exercise(call);
  cold(std::array{&call});
}

std::optional<Timing> GpuSampler::sample(const Call& call) {
  l2_->evict();
  Timing timing;
  if (activities_) {
    if (!run([&] { call(options_.stream); }, options_.blocking == Blocking::always)) return {};
  } else {
    const auto enqueue = [&] {
      start_.record(options_.stream);
      call(options_.stream);
      end_.record(options_.stream);
    };
    if (!run(enqueue, true)) return {};
    timing.kernel_us = timing.span_us = end_.us_since(start_);
  }
  if (instruments_ && options_.measures_clock) {
    timing.clock_mhz = instruments_->clock_mhz();
    const int peak_khz = device_.info().peak_clock_khz;
    if (peak_khz > 0) timing.clock_share = 1e3 * timing.clock_mhz / peak_khz;
  }
  return timing;
}

std::vector<Timing> GpuSampler::cold(std::span<const Call* const> calls) {
  std::vector<Timing> timings;
  while (timings.size() < calls.size()) {
    if (timings.empty() && activities_) activities_->collect(options_.stream);
    if (std::optional<Timing> timing = sample(*calls[timings.size()])) {
      timings.push_back(std::move(*timing));
    } else {
      timings.clear();
    }
  }
  if (!activities_) return timings;
  std::vector<Timing> recorded =
      split_into_calls(activities_->collect(options_.stream),
                       {.eviction_grid = l2_->grid(),
                        .starts_with_gate = can_block_ && options_.blocking == Blocking::always,
                        .ends_with_clock = instruments_ && options_.measures_clock});
  if (recorded.size() != timings.size()) fail_for_lost_records();
  for (std::size_t i = 0; i < timings.size(); ++i) {
    recorded[i].clock_mhz = timings[i].clock_mhz;
    recorded[i].clock_share = timings[i].clock_share;
  }
  return recorded;
}

double GpuSampler::batch_us(const Call& call, int count) {
  if (activities_) {
    activities_.reset();
    exercise(call);
  }
  const auto enqueue = [&] {
    start_.record(options_.stream);
    for (int i = 0; i < count; ++i) call(options_.stream);
    end_.record(options_.stream);
  };
  if (!run(enqueue, true)) run(enqueue, false);
  return end_.us_since(start_) / count;
}

double GpuSampler::seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void GpuSampler::pause(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace kw
