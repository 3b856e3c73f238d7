#pragma once

#include <string>
#include <variant>
#include <vector>

#include "codegen/schedule/plan.h"

namespace kw {

/// The cost model errs, so only a larger gain than this overrules a first choice.
inline constexpr double kLeastGain = 1.08;
/// Nor is less than this worth a search.
inline constexpr double kLeastGainUs = 1;

/// The launches of fused groups, or why the overrides are illegal.
std::variant<Plan, std::string> plan_groups(FusedGraph fused, const Target& target,
                                            const std::vector<Override>& overrides);

}  // namespace kw
