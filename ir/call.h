#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ir/graph_builder.h"
#include "ir/literal.h"

// Calls as users write them, with literals that have no dtype yet. The parser and the C++ builder
// share this step, so a literal means the same in both. Mistakes throw InputError at the builder's
// current location.
namespace kw::syntax {

/// A float that depends on sizes and has no dtype yet. The node has it in f64.
struct SizedReal {
  NodeId node = 0;
};

/// What an expression stands for: a tensor, or something known before the kernel runs.
using Term = std::variant<NodeId, Literal, IntList, DType, Extent, Extents, SizedReal>;

struct Call {
  std::vector<Term> operands;
  std::map<std::string, Term> attributes = {};
  Formulas formulas = {};
};

/// A literal if the call folds; otherwise the new node.
Term apply_call(GraphBuilder& builder, const OpDef& op, const Call& call);

/// For messages: "a tensor", "the list [1, 2]", "the dtype f32" or the literal.
std::string describe(const Term& term);

/// Fails unless the term is a tensor, `true` or `false`.
NodeId to_node(GraphBuilder& builder, const Term& term);

}  // namespace kw::syntax
