#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/oracle/inputs/families.h"

// What the makers of families share: how to put rounds together, and how many a graph can afford.
// Budgets count work and not time, so that every machine runs the same rounds.
namespace kw {

using Fill = std::function<void(std::span<HostTensor> inputs, std::uint64_t seed)>;

/// It has no rounds if `fills` is empty.
InputFamily family_of(std::string name, FamilyUse use, std::vector<Fill> fills,
                      std::int64_t left_out = 0);

/// The work of a family that goes through many positions or values, and of one that tries a few
/// kinds of input. A unit is about one op on one element.
inline constexpr std::int64_t kSweepBudget = 1 << 26;
inline constexpr std::int64_t kProbeBudget = 1 << 24;

/// `InputFamily::most_accesses` for the former.
inline constexpr std::uint64_t kSweepAccesses = 1 << 25;

/// How many rounds of the graph fit the budget: at least `least`, and any number if `thorough`.
std::int64_t affordable_rounds(const Graph& graph, const FamilyOptions& options,
                               std::int64_t budget, std::int64_t least = 1);

/// A family of the first of `fills` that fit `kProbeBudget`, and of at least `least`.
InputFamily affordable_family(const Graph& graph, const FamilyOptions& options, std::string name,
                              FamilyUse use, std::vector<Fill> fills, std::int64_t least = 1);

}  // namespace kw
