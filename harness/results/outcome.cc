#include "harness/results/outcome.h"

#include <algorithm>

#include "support/text.h"

namespace kw {

const Outcome& outcome_of(const Result& result, std::string_view verified) {
  if (!result.passed()) return *std::ranges::find(kOutcomes, result.status, &Outcome::status);
  std::string_view label = "pass";
  if (result.stage == "compile") label = "compiled";
  // A golden that was written unverified still matches.
  if (is_one_of(result.stage, {"emit", "run", "profile"}) ||
      (verified == "false" && result.stage != "golden")) {
    label = "unchecked";
  }
  return *std::ranges::find(kOutcomes, label, &Outcome::label);
}

}  // namespace kw
