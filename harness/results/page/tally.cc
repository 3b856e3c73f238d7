#include "harness/results/page/tally.h"

#include <fmt/core.h>

#include <algorithm>

namespace kw::page {

const Outcome& outcome_of(const Entry& entry) { return outcome_of(entry, entry.text("verified")); }

std::vector<const Outcome*> gravest_outcomes() {
  std::vector<const Outcome*> outcomes;
  for (const bool passed : {false, true}) {
    for (const Outcome& outcome : kOutcomes) {
      if ((outcome.status == Status::pass) == passed) outcomes.push_back(&outcome);
    }
  }
  return outcomes;
}

std::size_t count_of(const Entries& entries, const Outcome& outcome) {
  return std::ranges::count(entries, &outcome, [](const Entry* one) { return &outcome_of(*one); });
}

std::string tally_text(const Entries& entries) {
  std::string text;
  for (const Outcome* outcome : gravest_outcomes()) {
    const std::size_t count = count_of(entries, *outcome);
    if (count > 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, outcome->counted);
  }
  return text.empty() ? "no results" : text;
}

std::string_view place_text(RanOn ran_on) {
  if (ran_on == RanOn::none) return "not run";
  return ran_on == RanOn::gpu ? "on a GPU" : "on the emulator";
}

}  // namespace kw::page
