#pragma once

#include <initializer_list>
#include <optional>

#include "ir/graph.h"

// Somebody else's kernel need not round where its specification does. These say, from the graph
// alone, where sound kernels differ; docs/verification.md lists them.
namespace kw::reference {

/// The node that `id` is a view or a cast of.
NodeId origin(const Graph& graph, NodeId id);
/// Whether one of `ops` reads the node, or a view or a cast of it.
bool is_read_by(const Graph& graph, NodeId id, std::initializer_list<OpCode> ops);

/// A computed value that a kernel need not store, since other nodes read it.
bool is_intermediate(const Graph& graph, NodeId id);
/// The 16-bit type that the node is cast to after nothing but scaling and shifting.
std::optional<DType> stored_type(const Graph& graph, NodeId id);

/// A literal that was probably rounded to get its type, as 0.1 is and 0.25 is not.
bool is_rounded_literal(const Node& node);
/// A sum or a product that is part of a longer one, or that has a rounded literal in it.
bool may_regroup(const Graph& graph, NodeId id);
/// A division whose divisor serves many elements, so that its reciprocal is worth having.
bool has_shared_divisor(const Graph& graph, NodeId id);

/// A sum that is then multiplied or divided, so that a kernel may distribute the factor over it:
/// `(x - m) * a + b` as `x * a + (b - m * a)`.
bool is_factored_sum(const Graph& graph, NodeId id);
/// The product in that, after one factor or several. Null if the node is none; else the sum.
const Node* sum_under_factors(const Graph& graph, NodeId id);
/// Whether an operand of the node serves many of its elements, as `m` does there.
bool has_shared_operand(const Graph& graph, const Node& node);

/// A float mean, or a float sum that is then scaled. A kernel may scale its parts instead.
bool is_scaled_sum(const Graph& graph, NodeId id);
/// The `x - mean` that the node is the square of, as in a variance that is written out.
const Node* squared_deviation(const Graph& graph, NodeId id);

}  // namespace kw::reference
