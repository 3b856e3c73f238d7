#include "ir/call.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "ir/dtype.h"
#include "ir/fold.h"
#include "ir/rules.h"
#include "ir/sized_call.h"

namespace kw::syntax {
namespace {

/// Of the term's own kind; the op's signature is checked against it later.
Attribute to_attribute(const Term& term, AttributeKind wanted) {
  if (const auto* list = std::get_if<IntList>(&term)) return *list;
  if (const auto* dtype = std::get_if<DType>(&term)) return *dtype;
  const auto& literal = std::get<Literal>(term);
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth;
  const auto* integer = std::get_if<WideInt>(&literal);
  if (integer != nullptr && wanted != AttributeKind::real) return to_int64(*integer);
  return to_real(literal).nearest;
}

std::optional<DType> dtype_attribute(const Call& call) {
  const auto found = call.attributes.find("dtype");
  if (found == call.attributes.end() || !std::holds_alternative<DType>(found->second)) return {};
  return std::get<DType>(found->second);
}

/// `values` is the dtype of the operands, if a tensor gives one.
Attributes convert_attributes(const OpDef& op, const Call& call, std::optional<DType> values) {
  Attributes attributes;
  for (const auto& [name, term] : call.attributes) {
    const AttributeKind kind = find_attribute_def(op, name).kind;
    if (std::holds_alternative<NodeId>(term)) {
      throw InputError(
          fmt::format("'{}' of '{}' must be a constant, but is a tensor", name, op.name));
    }
    const auto* literal = std::get_if<Literal>(&term);
    if (kind == AttributeKind::scalar && literal != nullptr) {
      // With no dtype any will do, since the signature check is about to ask for one.
      attributes[name] =
          adopt_dtype(*literal, dtype_attribute(call).value_or(values.value_or(DType::f64)));
    } else {
      attributes[name] = to_attribute(term, kind);
    }
  }
  return attributes;
}

std::optional<Literal> fold_call(const OpDef& op, const Call& call) {
  std::vector<Literal> literals;
  for (const Term& operand : call.operands) {
    if (!std::holds_alternative<Literal>(operand)) return std::nullopt;
    literals.push_back(std::get<Literal>(operand));
  }
  return fold(op, literals);
}

std::optional<DType> value_dtype(const GraphBuilder& builder, const OpDef& op, const Call& call) {
  for (std::size_t i = op.first_value_operand; i < call.operands.size(); ++i) {
    if (const auto* node = std::get_if<NodeId>(&call.operands[i]);
        node != nullptr && !op.is_integer_operand(i)) {
      return builder.node(*node).type.dtype;
    }
  }
  return std::nullopt;
}

void check_operands(const OpDef& op, const Call& call) {
  check_operand_count(op, call.operands.size());
  for (const Term& operand : call.operands) {
    if (std::holds_alternative<IntList>(operand) || std::holds_alternative<Extents>(operand) ||
        std::holds_alternative<DType>(operand)) {
      throw InputError(fmt::format("an operand of '{}' must be a tensor or a number, but is {}",
                                   op.symbol.empty() ? op.name : op.symbol, describe(operand)));
    }
  }
}

std::vector<NodeId> type_operands(GraphBuilder& builder, const OpDef& op, const Call& call) {
  const std::optional<DType> shared = value_dtype(builder, op, call);
  std::vector<NodeId> nodes;
  for (const Term& operand : call.operands) {
    auto dtype = std::ssize(nodes) < op.first_value_operand ? DType::boolean : shared;
    const auto* literal = std::get_if<Literal>(&operand);
    if (op.is_integer_operand(nodes.size())) {
      const auto* integer = std::get_if<WideInt>(literal);
      dtype =
          integer != nullptr && *integer > largest_integer(DType::i64) ? DType::u64 : DType::i64;
    }
    if (literal != nullptr && dtype) {
      nodes.push_back(
          builder.constant(builder.located([&] { return adopt_dtype(*literal, *dtype); })));
    } else {
      nodes.push_back(to_node(builder, operand));
    }
  }
  return nodes;
}

}  // namespace

Term apply_call(GraphBuilder& builder, const OpDef& op, const Call& call) {
  builder.located([&] { check_operands(op, call); });
  if (depends_on_sizes(call)) return apply_sized_call(builder, op, call);
  Attributes attributes =
      builder.located([&] { return convert_attributes(op, call, value_dtype(builder, op, call)); });
  if (op.code == OpCode::cast && std::holds_alternative<Literal>(call.operands[0])) {
    const std::optional<DType> dtype = dtype_attribute(call);
    if (!dtype) builder.fail("'cast' needs 'dtype', a dtype");
    return builder.constant(cast_literal(std::get<Literal>(call.operands[0]), *dtype));
  }
  if (const auto folded = builder.located([&] { return fold_call(op, call); })) return *folded;
  return builder.apply(op.name, type_operands(builder, op, call), std::move(attributes),
                       call.formulas);
}

std::string describe(const Term& term) {
  if (const auto* literal = std::get_if<Literal>(&term)) return format_literal(*literal);
  if (const auto* list = std::get_if<IntList>(&term)) return "the list " + format_list(*list);
  if (const auto* dtype = std::get_if<DType>(&term)) {
    return fmt::format("the dtype {}", to_string(*dtype));
  }
  if (const auto* extent = std::get_if<Extent>(&term)) {
    return to_string(*extent) + ", which is known only at run time";
  }
  if (const auto* list = std::get_if<Extents>(&term)) return "the list " + format_extents(*list);
  return std::holds_alternative<SizedReal>(term) ? "a float that depends on a size" : "a tensor";
}

NodeId to_node(GraphBuilder& builder, const Term& term) {
  if (const auto* node = std::get_if<NodeId>(&term)) return *node;
  if (std::holds_alternative<Extent>(term) || std::holds_alternative<SizedReal>(term)) {
    builder.fail("a number that depends on a size has no tensor to take its type from; cast it");
  }
  const auto* literal = std::get_if<Literal>(&term);
  if (literal == nullptr)
    builder.fail(fmt::format("expected a tensor, but got {}", describe(term)));
  if (!std::holds_alternative<bool>(*literal)) {
    builder.fail(fmt::format(
        "the literal {0} has no tensor to take its type from; give it one, as in cast({0}, {1})",
        describe(term), std::holds_alternative<Real>(*literal) ? "f32" : "i32"));
  }
  return builder.constant(cast_literal(*literal, DType::boolean));
}

}  // namespace kw::syntax
