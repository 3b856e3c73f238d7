#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/correctness/fuzz/conditioning.h"
#include "harness/correctness/fuzz/dice.h"
#include "ir/graph_builder.h"

namespace kw {

/// Adds ops to a graph, and draws whatever else each needs: a dtype that it takes, its attributes
/// and its other operands.
class OpDrawer {
 public:
  OpDrawer(Dice& dice, std::string kernel_name);

  TensorType type(NodeId id) const { return builder_.node(id).type; }
  DType any_dtype();
  const OpDef& any_op(OpKind kind);
  const OpDef& one_of(const std::vector<std::string_view>& names);

  /// In any layout that can keep the contract.
  NodeId input(const TensorType& wanted, const Contract& contract = {});
  Scalar literal(DType dtype);
  NodeId constant(DType dtype, double value);
  NodeId cast(NodeId x, DType dtype);
  /// Brings an operand into the op's domain. For an input, `verify` does that by itself.
  NodeId fit(NodeId x, const OpDef& op, int position);
  /// Exactly as given.
  NodeId apply(std::string_view op, std::vector<NodeId> operands, Attributes attributes = {});
  /// Nothing if the op does not suit x. Its other operands are `second`, or are drawn.
  std::optional<NodeId> call(const OpDef& op, NodeId x, const IntList& axes = {},
                             bool keepdims = true, std::optional<NodeId> second = {});

  /// Makes a value one that later ops may read. If none does, it is an output.
  void keep(NodeId id) { kept_.push_back(id); }
  const std::vector<NodeId>& kept() const { return kept_; }
  /// If `result` becomes an output, `input` is the one that it may be written into.
  void prefer_into(NodeId result, NodeId input) { preferred_[result] = input; }

  Graph finish() &&;

 private:
  NodeId note(NodeId id);
  void output(const std::string& name, NodeId id);
  NodeId generated(DType dtype, const Shape& shape);
  /// A tensor that broadcasts to x.
  NodeId partner(NodeId x, DType dtype);
  Attributes attributes_for(const OpDef& op, const IntList& axes, bool keepdims);

  Dice& dice_;
  GraphBuilder builder_;
  std::vector<NodeId> inputs_;
  /// Those with strides or an offset, which generated code cannot write a result into.
  std::vector<NodeId> strided_;
  std::vector<NodeId> kept_;
  std::map<NodeId, NodeId> preferred_;
  /// These two by node.
  std::vector<Condition> conditions_;
  std::vector<bool> is_used_;
};

}  // namespace kw
