#pragma once

#include <string>

#include "harness/results/record.h"

namespace kw {

/// What became of one candidate on the device.
struct TrialResult {
  /// Empty if its outputs were right; otherwise a kind of finding, such as "mismatch".
  std::string failure = {};
  std::string message = {};
  /// From its first start to its last end: what the tuner minimises.
  double span_us = 0;
  double kernel_us = 0;
  /// A digest of its outputs.
  std::string bits = {};

  bool passed() const { return failure.empty(); }
};

Record trial_result_record(const TrialResult& result);
/// Throws InputError if a field is missing.
TrialResult read_trial_result(const Record& record);

}  // namespace kw
