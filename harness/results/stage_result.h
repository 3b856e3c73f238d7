#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/results/json.h"
#include "harness/results/outcome.h"
#include "kernwright/result.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// A result with what is particular to its stage.
struct StageResult : Result {
  /// The stage's own JSON keys, such as `kernel_us`.
  Json details = Json::object();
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
  T detail(const std::string& key) const {
    return details.at(key).get<T>();
  }
  /// Puts these keys before the other details.
  void add_first(Json keys) { details = joined_keys(std::move(keys), details); }
};

KW_JSON_FIELDS(Finding, kind, message)
KW_JSON_FIELDS(StageResult, kernel, stage, status, ran_on, findings, notes, details, summary)

/// A result that has passed so far.
StageResult begin_result(std::string kernel, std::string stage, RanOn ran_on);

RanOn ran_on(const DeviceInfo& device);

std::string to_string(const StageResult& result);

/// The gravest among the results: 4 a bug, 2 bad input, 1 a failure, 3 no decision, 0 a pass.
int exit_code(std::span<const StageResult> results);

}  // namespace kw
