#pragma once

#include <cstdint>
#include <vector>

#include "codegen/fusion/group.h"
#include "ir/graph.h"

// The language's reductions, as states and the arithmetic that finishes them.
namespace kw {

/// How many elements of its operand go into each result of a reduction.
Extent reduction_length(const Graph& graph, const Node& node);

/// False where the result is a constant: with no terms, and for the index of the only one.
bool reads_terms(const Graph& graph, const Node& node);

/// Whether the node is a reduction of 2 to `longest` terms that elementwise ops can do.
bool can_unroll(const Graph& graph, const Node& node, std::int64_t longest);
/// Such a reduction, as a balanced tree.
ValueId reduce_unrolled(ValueTable& table, const Node& node, std::vector<ValueId> terms);

ValueId reduce_nothing(ValueTable& table, const Node& node);
ValueId reduce_one(ValueTable& table, const Node& node, ValueId term);
/// For a scan.
ValueId reduce_up_to_each(ValueTable& table, const Node& node, ValueId terms);
/// For a result of `top_k`, which stands for k elements: only a store may follow from it.
ValueId select_largest(ValueTable& table, const Node& node, ValueId terms);
ValueId reduce_many(ValueTable& table, const Node& node, ValueId terms, const Extent& length,
                    bool across_rows);

}  // namespace kw
