#include "harness/results/page/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace kw::page {

const Verdict& verdict_of(const Entry& entry) {
  const auto labelled = [](std::string_view label) -> const Verdict& {
    return *std::ranges::find(kVerdicts, label, &Verdict::label);
  };
  if (entry.passed() && entry.stage == "compile") return labelled("compiled");
  if (entry.passed() && is_one_of(entry.stage, {"emit", "run"})) return labelled("unchecked");
  return *std::ranges::find(kVerdicts, entry.status, &Verdict::status);
}

std::size_t count_of(const Entries& entries, const Verdict& verdict) {
  return std::ranges::count(entries, &verdict, [](const Entry* one) { return &verdict_of(*one); });
}

std::string tally_text(const Entries& entries) {
  std::string text;
  for (const Verdict& verdict : kVerdicts) {
    const std::size_t count = count_of(entries, verdict);
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, verdict.counted);
  }
  return text.empty() ? "no results" : text;
}

std::string_view place_text(RanOn ran_on) {
  if (ran_on == RanOn::none) return "not run";
  return ran_on == RanOn::gpu ? "on a GPU" : "on the emulator";
}

}  // namespace kw::page
