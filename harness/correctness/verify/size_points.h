#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/program.h"

// The values of a kernel's sizes that are worth a run. A point has one for each of `Graph::sizes`.
namespace kw {

/// The elements of the graph's largest tensor.
double elements_at(const Graph& graph, std::span<const std::int64_t> point);

/// The cheapest first. `ranges` has the values that each size may take. Generated code is tried at
/// the corners of each guard, and foreign code at awkward values; with `quick`, only the ranges'
/// ends.
std::vector<IntList> size_points(const Graph& graph, const Program& program,
                                 std::span<const Size> ranges, bool quick);

/// `point`, or if that has more elements, one like it that has not.
IntList within(const Graph& graph, IntList point, std::span<const Size> ranges, double elements);

}  // namespace kw
