#pragma once

#include "harness/results/stage_result.h"
#include "harness/timing/tune/search_space.h"
#include "harness/timing/tune/trial_result.h"

namespace kw {

/// Where one kernel's candidates are compiled and run. Whatever a candidate does is a result.
class TrialRunner {
 public:
  virtual ~TrialRunner() = default;

  virtual int compilers() const = 0;
  /// Each compiler is called by a thread of its own, and is stopped after `seconds` unless that is
  /// 0. Only a failure is set in the result.
  virtual TrialResult compile(const Candidate& candidate, int compiler, double seconds) = 0;

  /// Comes before each `measure`, and computes the reference unless it is still there. Throws
  /// UnavailableError if it cannot.
  virtual void prepare() = 0;
  /// As `TrialMeasurer::measure`.
  virtual TrialResult measure(const Candidate& candidate, double cutoff_us) = 0;
  virtual StageResult verify(const Candidate& candidate) = 0;
};

}  // namespace kw
