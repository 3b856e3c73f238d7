#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/float_formats.h"
#include "ir/graph.h"
#include "ir/program.h"
#include "ops/meaning.h"

namespace kw::reference {

/// How far an elementwise op's result r may lie from the correctly rounded one, where x is its
/// first operand and y its last: |r| * (relative + relative_per_x * |x| + relative_per_y * |y|) +
/// underflow + absolute + absolute_per_x * |x| + per_operands * (|x| + |y|).
struct Slack {
  double relative = 0;
  double relative_per_x = 0;
  double relative_per_y = 0;
  /// Like the relative terms, this cannot change the result's sign.
  double underflow = 0;
  double absolute = 0;
  double absolute_per_x = 0;
  double per_operands = 0;
  /// In that term an operand counts as at most this.
  double largest_operand = INFINITY;
  /// With an operand larger than this, another way to the result may overflow: anything passes.
  double open_beyond = INFINITY;
  /// The slack stands for a product that is not rounded, which changes nothing if it is exact.
  bool contraction = false;
  /// Finite operands need not overflow, since the result need not be stored.
  bool may_stay_finite = false;
  /// It reads the bits of a float, and all NaNs are alike.
  bool reads_nan_bits = false;
  /// The result may be rounded to this type, or be left in its compute type.
  std::optional<DType> may_round_to = {};

  bool keeps_sign() const { return absolute == 0 && per_operands == 0; }
  bool has_error_terms() const { return relative > 0 || per_operands > 0 || contraction; }
  bool any() const { return has_error_terms() || may_round_to.has_value() || reads_nan_bits; }
};

/// What a reduction's bound depends on besides its terms.
struct FoldModel {
  Fold fold = Fold::sum;
  std::int64_t terms = 0;
  double correction = 0;
  /// The most roundings on any term's way into the result.
  double depth = 0;
  /// What each addition counts for in that, and what comes on top of them.
  double per_addition = 1;
  double other_roundings = 0;
  /// What one underflow can lose.
  double underflow = 0;
  bool flushes = false;
  /// The accumulator of a sum, if it is narrower than the type that its terms compute in.
  const FloatFormat* narrow_accumulator = nullptr;
  /// A mean that may come from the running mean of a `var`, not from a sum.
  bool running_mean = false;
  /// It may come from Welford's update, whose state changes with each term, zero or not.
  bool runs_on_zeros = false;
  /// Its parts may be scaled, and so rounded, before they are added.
  bool rounded_parts = false;
  bool foreign = false;
  bool any_ties = false;
  Slack divide;
  Slack rescaled_exp;
  Slack log;

  /// The depth where only `count` terms are not zero.
  double depth_among(std::int64_t count) const {
    // Somebody else's kernel may move a scale into the sum.
    const double additions = std::max<double>(count - 1, 0) + (foreign ? 2 : 0);
    return std::min(depth, additions * per_addition + other_roundings);
  }

  /// For a reduction of just the first `count` terms.
  FoldModel of_first(std::int64_t count) const {
    FoldModel shorter = *this;
    shorter.terms = count;
    shorter.depth = depth_among(count);
    return shorter;
  }
};

/// What the bound of a float `matmul` depends on besides its operands.
struct MatmulModel {
  /// The most additions on any term's way into the result.
  double depth = 0;
  /// Of the accumulator: one rounding, what one underflow can lose, and its largest value.
  double roundoff = 0;
  double underflow = 0;
  double largest = 0;
  /// It may run on tensor cores, which truncate each term to the last bit of the largest in its
  /// group, and then truncate the group's sum.
  bool truncates = false;
  /// The type that both operands may be cut to first.
  const FloatFormat* operands = nullptr;
  /// For an operand that is a softmax's weights, the type that a multiple of it may be rounded to.
  std::array<const FloatFormat*, 2> rescaled = {};

  /// In units of `roundoff`, where `terms` are not zero. A truncation counts twice, and a group
  /// has at least four terms for the two that it adds.
  double roundings(std::int64_t terms) const {
    const double additions = std::min<double>(depth, terms - 1);
    return truncates ? 3 * (additions + 1) + 4 : additions + 1;
  }
};

/// Up to this length a mean whose parts are rounded may be a running one.
inline constexpr std::int64_t kLongestRunningMean = 8192;

/// What a legal kernel may do to each node of a graph with no composites.
class ErrorModel {
 public:
  ErrorModel(const Graph& graph, const Numerics& numerics, Dialect dialect);

  /// Whether subnormals of this dtype may turn into zeros.
  bool flushes(DType dtype) const;
  Slack slack(NodeId id) const;
  FoldModel fold_model(NodeId id) const;
  MatmulModel matmul_model(NodeId id) const;
  /// Whether a 16-bit result may be left in f32.
  bool may_stay_wide(NodeId id) const;
  /// How far the number that a literal was written as may lie from it.
  double literal_error(const Node& literal) const;
  const Numerics& numerics() const { return numerics_; }

 private:
  Slack arithmetic_slack(NodeId id) const;
  void allow_foreign_rounding(NodeId id, Slack& slack) const;
  void allow_other_forms(NodeId id, Slack& slack) const;
  Slack op_slack(const OpDef& op, DType dtype) const;
  Slack rescaled(Slack exp, DType dtype, std::int64_t terms) const;
  double depth(std::int64_t terms) const;
  /// Null unless the node is `x - max(..)`.
  const Node* subtracted_maximum(const Node& node) const;
  /// The maximum in the node, if that is `exp(x - max(..))`.
  const Node* maximum_under_exp(const Node& node) const;
  bool may_contract(NodeId product) const;
  bool is_centred_for_squares(NodeId mean) const;
  bool has_var_beside(const Node& mean) const;

  const Graph* graph_;
  Numerics numerics_;
  Dialect dialect_;
  std::vector<bool> follows_reduction_;
};

}  // namespace kw::reference
