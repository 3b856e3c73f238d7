#pragma once

#include <string>

#include "harness/results/json.h"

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

KW_JSON_FIELDS(TrialResult, failure, message, span_us, kernel_us, bits)

}  // namespace kw
