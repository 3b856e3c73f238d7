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

/// The same among its inputs and outputs.
double stored_elements_at(const Graph& graph, std::span<const std::int64_t> point);

/// The cheapest first. `ranges` has the values that each size may take. Generated code is tried at
/// the corners of each guard, and foreign code at awkward values; with `quick`, only the ranges'
/// ends.
std::vector<IntList> size_points(const Graph& graph, const Program& program,
                                 std::span<const Size> ranges, bool quick);

/// `base` with each size in turn as large as `elements` allow, but for the lengths of rows.
/// `reduces` tells whether the graph has a reduction or a scan.
std::vector<IntList> many_row_points(const Graph& graph, bool reduces, const IntList& base,
                                     std::span<const Size> ranges, double elements);

/// `point`, or if that has more elements, one like it that has not.
IntList within(const Graph& graph, IntList point, std::span<const Size> ranges, double elements);

}  // namespace kw
