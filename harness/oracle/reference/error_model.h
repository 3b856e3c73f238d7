#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/float_formats.h"
#include "ir/graph.h"
#include "ir/program.h"
#include "ops/meaning.h"

namespace kw::reference {

/// How far an elementwise op's result r may lie from the correctly rounded one, where x is its
/// first operand and y its last: |r| * (relative + relative_per_x * |x|) + underflow + absolute +
/// absolute_per_x * |x| + per_operands * (|x| + |y|).
struct Slack {
  double relative = 0;
  double relative_per_x = 0;
  /// Like the relative terms, this cannot change the result's sign.
  double underflow = 0;
  double absolute = 0;
  double absolute_per_x = 0;
  double per_operands = 0;
  /// The slack stands for a product that is not rounded, which changes nothing if it is exact.
  bool contraction = false;
  /// Finite operands need not overflow, since the result need not be stored.
  bool may_stay_finite = false;
  /// The result may be rounded to this type, or be left in its compute type.
  std::optional<DType> may_round_to = {};

  bool has_error_terms() const { return relative > 0 || per_operands > 0; }
  bool any() const { return has_error_terms() || may_round_to.has_value(); }
};

/// What a reduction's bound depends on besides its terms.
struct FoldModel {
  Fold fold = Fold::sum;
  std::int64_t terms = 0;
  double correction = 0;
  /// The most roundings on any term's way into the result.
  double depth = 0;
  /// What one underflow can lose.
  double underflow = 0;
  bool flushes = false;
  /// The accumulator of a sum, if it is narrower than the type that its terms compute in.
  const FloatFormat* narrow_accumulator = nullptr;
  /// A mean that may come from the running mean of a `var`, not from a sum.
  bool running_mean = false;
  Slack divide;
  Slack rescaled_exp;
  Slack log;
};

/// What a legal kernel may do to each node of a graph with no composites.
class ErrorModel {
 public:
  ErrorModel(const Graph& graph, const Numerics& numerics, Dialect dialect);

  /// Whether subnormals of this dtype may turn into zeros.
  bool flushes(DType dtype) const;
  Slack slack(NodeId id) const;
  FoldModel fold_model(NodeId id) const;
  /// Whether a 16-bit result may be left in f32.
  bool may_stay_wide(NodeId id) const;
  /// How far the number that a literal was written as may lie from it.
  double literal_error(const Node& literal) const;

 private:
  Slack arithmetic_slack(NodeId id) const;
  void allow_foreign_rounding(NodeId id, Slack& slack) const;
  Slack op_slack(const OpDef& op, DType dtype) const;
  Slack rescaled(Slack exp, DType dtype, std::int64_t terms) const;
  double depth(std::int64_t terms) const;
  /// Null unless the node is `x - max(..)`.
  const Node* subtracted_maximum(const Node& node) const;
  bool may_contract(NodeId product) const;
  bool is_centred_for_squares(NodeId mean) const;
  bool has_var_beside(const Node& mean) const;

  const Graph* graph_;
  Numerics numerics_;
  Dialect dialect_;
  std::vector<bool> follows_reduction_;
};

}  // namespace kw::reference
