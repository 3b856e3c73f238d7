#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "harness/oracle/reference/dense.h"
#include "harness/oracle/reference/tile_program.h"

namespace kw::reference {

/// Evaluates a graph that has no composites. It keeps in memory only the results of reductions and
/// what is broadcast or viewed; the rest is computed a tile at a time when asked for.
class Evaluator {
 public:
  /// With no `model`, only values are computed. The arguments must outlive the evaluator.
  Evaluator(const Graph& graph, std::span<const HostTensor> inputs, const ErrorModel* model);

  /// Computes the node as one row.
  TileProgram program(NodeId id) const;
  /// The same, with the room that the model's tolerances add to an output.
  TileProgram output_program(NodeId id) const;
  /// Computes the node with `column_axes` as its columns.
  TileProgram program(NodeId id, const IntList& column_axes) const;
  /// The results of a reduction, or of an op on whole tensors: contiguous, and in their lane.
  const View& reduced(NodeId id) const { return *views_[id]; }
  /// An operand of an op on whole tensors.
  const Dense& operand(NodeId id) const { return operands_.at(id); }
  bool allows_any_ties() const { return model_ != nullptr && model_->numerics().any_ties; }

 private:
  View generate(const Node& node);
  View reduce(NodeId id);
  /// For the ops that are not elementwise, views or reductions.
  View compute_whole(NodeId id);
  FoldModel fold_model(NodeId id) const;
  /// Rounds a result from its lane to its type, and frees its ends if they are its values.
  View narrowed(NodeId id, View view, const Tile& tile);
  const Dense& dense(NodeId id);
  /// A contiguous copy of the node.
  std::pair<View, Tile> store(NodeId id);
  /// Storage for a contiguous tensor in its lane, which lives as long as the evaluator.
  std::pair<View, Tile> allocate(const TensorType& type, bool exact);
  const View& in_memory(NodeId id);

  const Graph* graph_;
  const ErrorModel* model_;
  std::vector<std::optional<View>> views_;
  std::vector<HostTensor> storage_;
  std::map<NodeId, Dense> operands_;
};

}  // namespace kw::reference
