#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/results/outcome.h"
#include "harness/results/record.h"
#include "kernwright/result.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// A result with what is particular to its stage.
struct StageResult : Result {
  /// The stage's own JSON keys, such as `kernel_us`.
  Record details;
  /// Those figures in a few words, for the end of the verdict's line.
  std::string summary;

  /// Adds a finding, and makes the status `fail`.
  void fail(std::string kind, std::string message);
  /// Adds a finding, and makes the status `skipped`: nothing ran.
  void skip(std::string kind, std::string message);

  /// One of `kOutcomes`.
  const Outcome* outcome() const;
  /// Null if there is none.
  const Finding* finding(std::string_view kind) const;
  /// The detail must exist and hold a T.
  template <class T>
  const T& detail(std::string_view key) const {
    return field<T>(details, key);
  }
};

/// A result that has passed so far.
StageResult begin_result(std::string kernel, std::string stage, RanOn ran_on);

RanOn ran_on(const DeviceInfo& device);

std::string to_string(const StageResult& result);

/// The gravest among the results: 4 a bug, 2 bad input, 1 a failure, 3 no decision, 0 a pass.
int exit_code(std::span<const StageResult> results);

}  // namespace kw
