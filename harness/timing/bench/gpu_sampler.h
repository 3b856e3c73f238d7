#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/timing/bench/instruments.h"
#include "harness/timing/bench/l2_evictor.h"
#include "harness/timing/bench/sampler.h"
#include "harness/timing/bench/timing_options.h"
#include "runtime/cuda/activity_timer.h"
#include "runtime/launch/loaded_program.h"

namespace kw {

/// Times calls on one stream of a GPU. One at a time, since CUPTI is global.
class GpuSampler final : public Sampler {
 public:
  struct Options {
    TimerKind timer = TimerKind::automatic;
    Blocking blocking = Blocking::automatic;
    bool measures_clock = true;
    StreamHandle stream = nullptr;
  };

  /// Throws UnavailableError on the emulator, or if CUPTI is asked for and is absent.
  GpuSampler(DeviceBackend& device, const Options& options);

  void warm_up(const Call& call) override;
  std::vector<Timing> cold(std::span<const Call* const> calls) override;
  /// By events. It turns CUPTI off until the next `warm_up`, as that slows every launch.
  double batch_us(const Call& call, int count) override;
  double seconds() override;
  void pause(double seconds) override;

  /// Never `automatic`.
  TimerKind timer() const { return timer_; }
  /// What did not work as asked, for people.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  /// Enqueues and waits. False if it was to be blocked and could not be, which ends all blocking.
  bool run(const std::function<void()>& enqueue, bool blocked);
  std::optional<Timing> sample(const Call& call);
  void exercise(const Call& call);

  DeviceBackend& device_;
  Options options_;
  TimerKind timer_ = TimerKind::events;
  std::vector<std::string> notes_;
  std::optional<ActivityTimer> activities_;
  std::optional<L2Evictor> l2_;
  std::optional<Instruments> instruments_;
  bool can_block_ = false;
  Event start_;
  Event end_;
};

/// What surrounds each call. Kernels' names cannot tell: see `Activity::name`.
struct SampleLayout {
  Dim3 eviction_grid;
  bool starts_with_gate = false;
  bool ends_with_clock = false;
};

/// A timing for each eviction, from the activities after it that are not instruments. Throws
/// UnavailableError if an instrument's record is missing.
std::vector<Timing> split_into_calls(std::span<const Activity> activities,
                                     const SampleLayout& layout);

}  // namespace kw
