#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harness/timing/bench/sampler.h"
#include "harness/timing/bench/timing_options.h"

namespace kw {

struct Measurement {
  /// In the order in which they were taken. There is at least one.
  std::vector<Timing> samples;
  /// Samples that were dropped for a low clock.
  int throttled = 0;
  /// No sample had its clock, so `samples` are the throttled ones.
  bool only_throttled = false;
  /// The time ran out before the stopping rule was content.
  bool timed_out = false;
  /// Per call, back to back.
  std::optional<double> batch_us;
};

/// Samples until the stopping rule or the time limit ends it, and then times batches.
Measurement measure(Sampler& sampler, const Call& call, const TimingOptions& options);

bool is_throttled(const Timing& sample, const TimingOptions& options);

/// After a round that was mostly throttled, gives the GPU time to recover; never past `deadline`.
void recover(Sampler& sampler, double deadline);

/// One figure of each sample.
std::vector<double> column(std::span<const Timing> samples, double Timing::* figure);

/// Of one sample or more. It has parts only if all have equally many.
Timing medians(std::span<const Timing> samples);

}  // namespace kw
