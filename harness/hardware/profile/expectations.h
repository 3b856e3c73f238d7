#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/stage_result.h"

namespace kw {

/// Such as "bank_conflicts <= 0" or "limit != spills".
struct Expectation {
  /// A figure of the diagnosis, `limit`, or a metric.
  std::string name;
  std::string comparison;
  /// A number, or for `limit` its name.
  Json bound;

  bool needs_diagnosis() const;
  /// Fails the result if it does not hold. `where` names the range, if there is one.
  void judge(const Json& value, std::string_view where, StageResult& result) const;
  /// Makes a result that has passed so far a skipped one: the device cannot tell.
  void leave_undecided(std::string_view reason, StageResult& result) const;
};

/// Reads a list with commas. Throws InputError.
std::vector<Expectation> parse_expectations(std::string_view list);

}  // namespace kw
