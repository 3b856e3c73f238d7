#pragma once

#include <memory>

#include "harness/kernels/kernel_request.h"
#include "harness/results/stage_result.h"
#include "harness/timing/tune/trial_measurer.h"

namespace kw {

/// What a tuner asks of a worker. The search itself stays outside, where no candidate can end it.
enum class TuneStep : std::uint8_t {
  /// The details are the device's `target`.
  describe,
  /// Computes the reference for the kernel, which is the default kernel.
  prepare,
  /// Only fills the cache. It needs no GPU.
  compile,
  /// The details are a TrialResult, and whether the worker is still `prepared`.
  measure,
};

struct TuneRequest {
  static constexpr const char* kStage = "tune";
  KernelRequest kernel;
  TuneStep step = TuneStep::describe;
  /// All of it, since a worker that only compiles has no device to ask.
  Target target = {};
  double cutoff_us = 0;
  std::uint64_t seed = 0;
};
KW_JSON_FIELDS(TuneRequest, kernel, step, target, cutoff_us, seed)

void to_json(Json& json, const Target& target);
void from_json(const Json& json, Target& target);

/// A worker's side of tuning. It keeps its measurer from one request to the next.
class TuneStage {
 public:
  explicit TuneStage(TimerMaker make_timer) : make_timer_(std::move(make_timer)) {}

  /// `device` may be null for `compile`.
  StageResult run(const TuneRequest& request, DeviceBackend* device);
  /// Gives back the device's memory and its timer.
  void release() { measurer_.reset(); }

 private:
  TimerMaker make_timer_;
  std::unique_ptr<TrialMeasurer> measurer_;
};

}  // namespace kw
