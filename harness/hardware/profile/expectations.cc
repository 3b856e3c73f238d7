#include "harness/hardware/profile/expectations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/hardware/profile/diagnosis.h"
#include "kernwright/error.h"
#include "support/number_text.h"
#include "support/text.h"

namespace kw {
namespace {

Json read_limit(std::string_view comparison, std::string_view word) {
  if (!is_one_of(comparison, {"==", "!="})) throw InputError("`limit` takes == or !=");
  figure_behind(word);
  return std::string(word);
}

Expectation parse_expectation(std::string_view text) {
  constexpr std::string_view kSigns = "<>=!";
  const std::size_t first = std::min(text.find_first_of(kSigns), text.size());
  const std::size_t last = std::min(text.find_first_not_of(kSigns, first), text.size());
  const std::string name(trimmed(text.substr(0, first)));
  const std::string comparison(text.substr(first, last - first));
  const std::string_view bound = trimmed(text.substr(last));
  if (!name.empty() && is_one_of(comparison, {"<", "<=", "==", "!=", ">=", ">"})) {
    if (name == "limit") return {name, comparison, read_limit(comparison, bound)};
    const std::optional<double> number = parse_number<double>(bound);
    if (number && std::isfinite(*number)) return {name, comparison, *number};
  }
  throw InputError(fmt::format(
      "an expectation is a name, one of < <= == != >= >, and a number; '{}' is not", text));
}

template <class T>
bool holds(const T& value, std::string_view comparison, const T& bound) {
  if (value < bound) return is_one_of(comparison, {"<", "<=", "!="});
  if (value > bound) return is_one_of(comparison, {">", ">=", "!="});
  return value == bound && is_one_of(comparison, {"<=", "==", ">="});
}

}  // namespace

bool Expectation::needs_diagnosis() const {
  return name == "limit" || std::ranges::count(figure_names(), name) != 0;
}

void Expectation::judge(const Json& value, std::string_view where, StageResult& result) const {
  if (name == "limit" ? holds(plain_text(value), comparison, plain_text(bound))
                      : holds(value.get<double>(), comparison, bound.get<double>())) {
    return;
  }
  result.fail("expectation",
              fmt::format("{} is {}{}{}; expected {} {}", name, plain_text(value),
                          where.empty() ? "" : " in ", where, comparison, plain_text(bound)));
}

void Expectation::leave_undecided(std::string_view reason, StageResult& result) const {
  result.findings.push_back({"unavailable", fmt::format("{} is not known: {}", name, reason)});
  if (result.passed()) result.status = Status::skipped;
}

std::vector<Expectation> parse_expectations(std::string_view list) {
  std::vector<Expectation> expectations;
  for (const std::string& item : split_list(list)) expectations.push_back(parse_expectation(item));
  return expectations;
}

}  // namespace kw
