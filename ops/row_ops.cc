// The ops that go along a row as a reduction does, but give more than one result for it.
#include <fmt/core.h>

#include "ir/dtype.h"
#include "ir/sized_rules.h"
#include "ops/meaning.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

constexpr std::int64_t kLargestK = 1024;

TensorType scan_type(const OpDef& op, std::span<const TensorType> operands,
                     Attributes& attributes) {
  TensorType type = operands[0];
  check_dtype(op, type.dtype, Takes::numbers_and_bool);
  if (type.shape.size() != 1 && !attributes.contains("axis")) {
    reject(op, fmt::format("needs 'axis' to run along for {}", to_string(type)));
  }
  attribute_or<std::int64_t>(attributes, "axis", 0);
  canonical_single_axis(op, attributes, type);
  if (op.code != OpCode::cumulative_max) type.dtype = sum_type(type.dtype);
  return type;
}

TensorType top_k_type(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes) {
  TensorType type = operands[0];
  check_dtype(op, type.dtype, Takes::numbers_and_bool);
  if (type.shape.empty()) reject(op, fmt::format("needs a last axis, but got {}", to_string(type)));
  const auto k = std::get<std::int64_t>(attributes.at("k"));
  if (k < 0 || k > std::min(kLargestK, type.shape.back())) {
    reject(op,
           fmt::format("needs a 'k' from 0 to {}, and at most the last extent of {}, but got {}",
                       kLargestK, to_string(type), k));
  }
  type.shape.back() = k;
  if (op.code == OpCode::top_k_indices) type.dtype = DType::i64;
  return type;
}

/// A vector has no such axis.
template <class List>
List with_matrix_axes(List batches, const List& a, const List& b) {
  if (a.size() > 1) batches.push_back(a[a.size() - 2]);
  if (b.size() > 1) batches.push_back(b.back());
  return batches;
}

TensorType matmul_type(const OpDef& op, std::span<const TensorType> operands, Attributes&) {
  const Shape& a = operands[0].shape;
  const Shape& b = operands[1].shape;
  if (a.empty() || b.empty() || a.back() != b[b.size() - std::min<std::size_t>(b.size(), 2)]) {
    reject(op, fmt::format("needs as many columns in {} as there are rows in {}",
                           to_string(operands[0]), to_string(operands[1])));
  }
  const TensorType batches[] = {{operands[0].dtype, batch_axes(a)},
                                {operands[1].dtype, batch_axes(b)}};
  const TensorType type = common_type(op, batches, Takes::numbers);
  return {type.dtype, with_matrix_axes(type.shape, a, b)};
}

Extents scan_extents(const Node&, std::span<const Extents> operands) { return operands[0]; }

Extents top_k_extents(const Node& node, std::span<const Extents> operands) {
  Extents shape = operands[0];
  const auto k = node.get<std::int64_t>("k");
  if (shape.back().least() < k) {
    reject(*node.op, fmt::format("needs at least {} terms for all sizes, but got {}", k,
                                 to_string(shape.back())));
  }
  shape.back() = k;
  return shape;
}

Extents matmul_extents(const Node& node, std::span<const Extents> operands) {
  const Extents& a = operands[0];
  const Extents& b = operands[1];
  if (a.back() != b[b.size() - std::min<std::size_t>(b.size(), 2)]) {
    reject(*node.op, fmt::format("cannot multiply {} by {} for all sizes", format_extents(a),
                                 format_extents(b)));
  }
  const Extents batches[] = {batch_axes(a), batch_axes(b)};
  return with_matrix_axes(broadcast_extents(*node.op, batches), a, b);
}

template <Fold fold>
OpDef scan_op(std::string_view name, OpCode code) {
  static constexpr Meaning kMeaning{.fold = fold};
  return {.name = name,
          .code = code,
          .kind = OpKind::scan,
          .operand_count = 1,
          .attributes = {{"axis"}},
          .infer = scan_type,
          .extents = scan_extents,
          .meaning = &kMeaning};
}

OpDef top_k_op(std::string_view name, OpCode code) {
  return {.name = name,
          .code = code,
          .kind = OpKind::selection,
          .operand_count = 1,
          .attributes = {{"k", AttributeKind::integer, true, true}},
          .infer = top_k_type,
          .extents = top_k_extents};
}

}  // namespace

std::vector<OpDef> row_ops() {
  return {
      scan_op<Fold::sum>("cumulative_sum", OpCode::cumulative_sum),
      scan_op<Fold::prod>("cumulative_prod", OpCode::cumulative_prod),
      scan_op<Fold::max>("cumulative_max", OpCode::cumulative_max),
      top_k_op("top_k_values", OpCode::top_k_values),
      top_k_op("top_k_indices", OpCode::top_k_indices),
      {.name = "matmul",
       .code = OpCode::matmul,
       .kind = OpKind::contraction,
       .operand_count = 2,
       .infer = matmul_type,
       .extents = matmul_extents},
  };
}

}  // namespace kw
