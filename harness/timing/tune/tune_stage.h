#pragma once

#include <memory>

#include "harness/results/stage_result.h"
#include "harness/timing/tune/trial_measurer.h"
#include "harness/worker/case.h"

namespace kw {

/// What a tuner asks of a worker. The search itself stays outside, where no candidate can end it.
enum class TuneStep : std::uint8_t {
  /// The details are a `whole_target_record` of the device's target.
  describe,
  /// Computes the reference for the case, which is the default kernel.
  prepare,
  /// Only fills the cache. It needs no GPU.
  compile,
  /// The details are a `trial_result_record`, and whether the worker is still `prepared`.
  measure,
};

/// For `Case::settings`.
Record tune_settings(TuneStep step, const Target& target, double cutoff_us = 0);

Record whole_target_record(const Target& target);
Target read_whole_target(const Record& record);

/// A worker's side of tuning. It keeps its rig from one case to the next.
class TuneStage {
 public:
  explicit TuneStage(TimerMaker make_timer) : make_timer_(std::move(make_timer)) {}

  /// `device` may be null for `compile`.
  StageResult answer(const Case& job, const Graph& graph, DeviceBackend* device);
  /// Gives back the device's memory and its timer.
  void release() { rig_.reset(); }

 private:
  TimerMaker make_timer_;
  std::unique_ptr<TrialRig> rig_;
};

}  // namespace kw
