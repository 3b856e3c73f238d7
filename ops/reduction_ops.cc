#include <fmt/core.h>

#include <algorithm>

#include "ir/dtype.h"
#include "ops/meaning.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

template <Takes takes>
TensorType reduced_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  const TensorType& operand = operands[0];
  check_dtype(op, operand.dtype, takes);
  const IntList& axes = canonical_axis_attribute(op, attributes, operand);
  const bool keepdims = attribute_or(attributes, "keepdims", false);
  TensorType type{operand.dtype, {}};
  for (std::int64_t axis = 0; axis < std::ssize(operand.shape); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) {
      type.shape.push_back(operand.shape[axis]);
    } else if (keepdims) {
      type.shape.push_back(1);
    }
  }
  return type;
}

TensorType widened_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  TensorType type = reduced_type<Takes::numbers_and_bool>(op, operands, attributes);
  type.dtype = sum_type(type.dtype);
  return type;
}

TensorType extreme_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  TensorType type = reduced_type<Takes::numbers_and_bool>(op, operands, attributes);
  for (const std::int64_t axis : std::get<IntList>(attributes.at("axis"))) {
    if (operands[0].shape[axis] == 0) {
      reject(op, fmt::format("has no result for axis {} of {}, which is empty", axis,
                             to_string(operands[0])));
    }
  }
  return type;
}

TensorType index_type(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes) {
  return {DType::i64, extreme_type(op, operands, attributes).shape};
}

TensorType truth_type(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes) {
  return {DType::boolean, reduced_type<Takes::numbers_and_bool>(op, operands, attributes).shape};
}

TensorType variance_type(const OpDef& op, std::span<const TensorType> operands,
                         Attributes& attributes) {
  check_non_negative(op, attributes, "correction", 0);
  return reduced_type<Takes::floats>(op, operands, attributes);
}

template <Fold fold>
OpDef reduction(std::string_view name, OpCode code, decltype(OpDef::infer) infer,
                std::initializer_list<AttributeDef> own_attributes = {}) {
  static constexpr Meaning kMeaning{.fold = fold};
  OpDef op{.name = name,
           .code = code,
           .kind = OpKind::reduction,
           .operand_count = 1,
           .attributes = {{"axis", AttributeKind::axes}, {"keepdims", AttributeKind::boolean}},
           .infer = infer,
           .meaning = &kMeaning};
  for (const AttributeDef& attribute : own_attributes) op.attributes.push_back(attribute);
  return op;
}

}  // namespace

std::vector<OpDef> reduction_ops() {
  return {
      reduction<Fold::sum>("sum", OpCode::sum, widened_type),
      reduction<Fold::prod>("prod", OpCode::prod, widened_type),
      reduction<Fold::max>("max", OpCode::max, extreme_type),
      reduction<Fold::min>("min", OpCode::min, extreme_type),
      reduction<Fold::mean>("mean", OpCode::mean, reduced_type<Takes::floats>),
      reduction<Fold::var>("var", OpCode::var, variance_type,
                           {{"correction", AttributeKind::real}}),
      reduction<Fold::all>("all", OpCode::all, truth_type),
      reduction<Fold::any>("any", OpCode::any, truth_type),
      reduction<Fold::argmax>("argmax", OpCode::argmax, index_type),
      reduction<Fold::argmin>("argmin", OpCode::argmin, index_type),
      reduction<Fold::logsumexp>("logsumexp", OpCode::logsumexp, reduced_type<Takes::floats>),
  };
}

}  // namespace kw
