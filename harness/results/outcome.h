#pragma once

#include <array>
#include <string_view>

#include "kernwright/result.h"

namespace kw {

/// A status as people read it. What was only compiled, emitted, run, profiled or timed must not
/// read as a pass.
struct Outcome {
  Status status;
  /// Starts a result's line.
  std::string_view heading;
  /// On the page. It is also a class of `page.css`.
  std::string_view label;
  /// After a count.
  std::string_view counted;
};

inline constexpr auto kOutcomes =
    std::to_array<Outcome>({{Status::pass, "PASS", "pass", "passed"},
                            {Status::pass, "COMPILED", "compiled", "compiled"},
                            {Status::pass, "UNCHECKED", "unchecked", "unchecked"},
                            {Status::fail, "FAIL", "fail", "failed"},
                            {Status::inconclusive, "INCONCLUSIVE", "inconclusive", "inconclusive"},
                            {Status::skipped, "SKIP", "skipped", "skipped"}});

/// `verified` is the result's key of that name, as text; empty if it has none.
const Outcome& outcome_of(const Result& result, std::string_view verified);

}  // namespace kw
