#include "ir/sized_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/literal.h"
#include "ir/rules.h"

namespace kw {

Attribute attribute_at_hint(const OpDef& op, std::string_view name, const Extents& formula,
                            const Attributes& others) {
  const AttributeDef& def = find_attribute_def(op, name);
  if (!def.takes_sizes) {
    throw InputError(fmt::format("'{}' of '{}' cannot depend on a size", name, op.name));
  }
  if (def.kind == AttributeKind::int_list) return hints_of(formula);
  if (def.kind != AttributeKind::scalar) return formula.at(0).hint();
  const auto given = others.find("dtype");
  const DType* dtype = given == others.end() ? nullptr : std::get_if<DType>(&given->second);
  const auto typed = [&](std::int64_t value) {
    return syntax::adopt_dtype(syntax::WideInt{value}, dtype != nullptr ? *dtype : DType::i64);
  };
  try {
    typed(formula.at(0).least());
    typed(formula.at(0).most());
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{} must fit for all sizes: {}", to_string(formula[0]), error.what()));
  }
  return typed(formula[0].hint());
}

Extents broadcast_extents(const OpDef& op, std::span<const Extents> operands) {
  Extents shape;
  for (const Extents& operand : operands) {
    const Extents before = shape;
    if (shape.size() < operand.size())
      shape.insert(shape.begin(), operand.size() - shape.size(), 1);
    auto extent = shape.end() - std::ssize(operand);
    for (const Extent& other : operand) {
      if (*extent == 1) *extent = other;
      if (other != 1 && other != *extent) {
        throw InputError(fmt::format(
            "'{}' cannot broadcast the shapes {} and {}: {} is not always {}", op.name,
            format_extents(before), format_extents(operand), to_string(*extent), to_string(other)));
      }
      ++extent;
    }
  }
  return shape;
}

Extents infer_extents(const Node& node, std::span<const Extents> operands) {
  const OpDef& op = *node.op;
  Extents shape;
  if (op.extents != nullptr) {
    shape = op.extents(node, operands);
  } else if (op.kind == OpKind::elementwise || op.kind == OpKind::composite) {
    shape = broadcast_extents(op, operands);
  } else if (op.kind == OpKind::reduction) {
    for (std::int64_t axis = 0; axis < std::ssize(operands[0]); ++axis) {
      if (!std::ranges::binary_search(node.get<IntList>("axis"), axis)) {
        shape.push_back(operands[0][axis]);
      } else if (node.get<bool>("keepdims")) {
        shape.emplace_back(1);
      }
    }
  } else {
    throw InputError(fmt::format("'{}' takes no tensor whose shape depends on a size", op.name));
  }
  if (hints_of(shape) != node.type.shape) {
    throw InputError(fmt::format("'{}' does not give the shape {} for all sizes", op.name,
                                 format_extents(shape)));
  }
  return shape;
}

}  // namespace kw
