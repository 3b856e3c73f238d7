#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/correctness/verify/verify_program.h"
#include "harness/oracle/inputs/families.h"

namespace kw {

struct PlannedFamily {
  /// With the rounds that the settings allow.
  InputFamily family;
  std::uint64_t seed = 0;
};

/// The rounds that one `verify` is to run, and what the settings and the budgets leave out.
struct Agenda {
  std::vector<PlannedFamily> families;
  std::vector<std::string> left_out;
  /// For foreign code that turns out to round the parts of its sums.
  std::optional<PlannedFamily> few_terms = {};
  GivenInputs given = {};
};

Agenda make_agenda(const Graph& graph, const Program& program, const VerifySettings& settings);

/// The families in a list such as "nans,large-mean". Throws InputError for an unknown one.
std::vector<std::string_view> parse_family_names(std::string_view list);

}  // namespace kw
