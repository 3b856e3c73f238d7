#include "ir/sized_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/dtype.h"
#include "ir/rules.h"

namespace kw::syntax {
namespace {

bool is_sized(const Term& term) {
  return std::holds_alternative<Extent>(term) || std::holds_alternative<Extents>(term) ||
         std::holds_alternative<SizedReal>(term);
}

std::optional<Extent> fold_extents(OpCode op, const Extents& x) {
  if (op == OpCode::negative) return -x[0];
  if (op == OpCode::abs) return magnitude(x[0]);
  if (op == OpCode::bitwise_invert) return -x[0] - 1;
  if (op == OpCode::add) return x[0] + x[1];
  if (op == OpCode::subtract) return x[0] - x[1];
  if (op == OpCode::multiply) return x[0] * x[1];
  if (op == OpCode::floor_divide) return floor_quotient(x[0], x[1]);
  if (op == OpCode::remainder) {
    return x[0].least() >= 0 && x[1].least() > 0 ? x[0] % x[1]
                                                 : x[0] - floor_quotient(x[0], x[1]) * x[1];
  }
  if (op == OpCode::minimum) return min_of(x[0], x[1]);
  if (op == OpCode::maximum) return max_of(x[0], x[1]);
  if (op == OpCode::clip) return min_of(max_of(x[0], x[1]), x[2]);
  if (x.size() != 2 || !x[1].is_fixed() || x[1] < 0 || x[1] > 60) return {};
  const std::int64_t count = x[1];
  if (op == OpCode::bitwise_left_shift) return x[0] * (std::int64_t{1} << count);
  if (op == OpCode::bitwise_right_shift)
    return floor_quotient(x[0], Extent(std::int64_t{1} << count));
  if (op == OpCode::pow) return product_of(Extents(count, x[0]));
  return {};
}

NodeId typed(GraphBuilder& builder, const Term& term, DType dtype) {
  if (const auto* extent = std::get_if<Extent>(&term)) {
    return builder.apply("full", {}, {{"shape", IntList{}}, {"dtype", dtype}},
                         {{"value", {*extent}}});
  }
  if (!is_float(dtype)) {
    builder.fail(
        fmt::format("a float cannot take the type {}; cast one of them", to_string(dtype)));
  }
  const NodeId node = std::get<SizedReal>(term).node;
  return dtype == DType::f64 ? node : builder.apply("cast", {node}, {{"dtype", dtype}});
}

/// The dtype that a number takes as operand `index`, if a tensor gives one.
std::optional<DType> dtype_beside(const GraphBuilder& builder, const OpDef& op, const Call& call,
                                  std::size_t index) {
  if (op.code == OpCode::cast) {
    return std::holds_alternative<Extent>(call.operands[0]) ? DType::i64 : DType::f64;
  }
  if (op.is_integer_operand(index)) return DType::i64;
  if (std::cmp_less(index, op.first_value_operand)) return DType::boolean;
  for (std::size_t i = op.first_value_operand; i < call.operands.size(); ++i) {
    if (const auto* node = std::get_if<NodeId>(&call.operands[i]);
        node != nullptr && !op.is_integer_operand(i)) {
      return builder.node(*node).type.dtype;
    }
  }
  return {};
}

void move_to_formulas(const OpDef& op, Call& call) {
  std::erase_if(call.attributes, [&](const auto& entry) {
    const auto& [name, term] = entry;
    if (!is_sized(term)) return false;
    const auto* list = std::get_if<Extents>(&term);
    if (std::holds_alternative<SizedReal>(term) ||
        (list != nullptr) != (find_attribute_def(op, name).kind == AttributeKind::int_list)) {
      throw InputError(fmt::format("'{}' of '{}' cannot be {}", name, op.name, describe(term)));
    }
    call.formulas[name] = list != nullptr ? *list : Extents{std::get<Extent>(term)};
    return true;
  });
}

}  // namespace

bool depends_on_sizes(const Call& call) {
  return std::ranges::any_of(call.operands, is_sized) ||
         std::ranges::any_of(call.attributes,
                             [](const auto& entry) { return is_sized(entry.second); });
}

Term apply_sized_call(GraphBuilder& builder, const OpDef& op, Call call) {
  Extents integers;
  builder.located([&] {
    move_to_formulas(op, call);
    for (const Term& operand : call.operands) {
      if (const auto extent = as_extent(operand)) integers.push_back(*extent);
    }
  });
  if (op.kind == OpKind::elementwise && integers.size() == call.operands.size()) {
    if (const auto folded = builder.located([&] { return fold_extents(op.code, integers); })) {
      return to_term(*folded);
    }
  }
  bool is_untyped = false;
  const Call given = call;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    if (!is_sized(call.operands[i])) continue;
    const std::optional<DType> dtype = dtype_beside(builder, op, given, i);
    if (!dtype && (op.kind != OpKind::elementwise || op.first_value_operand > 0)) {
      to_node(builder, call.operands[i]);
    }
    is_untyped |= !dtype;
    call.operands[i] = typed(builder, call.operands[i], dtype.value_or(DType::f64));
  }
  const NodeId node = std::get<NodeId>(apply_call(builder, op, call));
  if (is_untyped && builder.node(node).type.dtype == DType::f64) return SizedReal{node};
  return node;
}

Term to_term(const Extent& extent) {
  if (extent.is_fixed()) return Literal(WideInt{extent.hint()});
  return Term(std::in_place_type<Extent>, extent);
}

Term to_term(const Extents& extents) {
  return are_fixed(extents) ? Term(hints_of(extents)) : Term(extents);
}

std::optional<Extent> as_extent(const Term& term) {
  if (const auto* extent = std::get_if<Extent>(&term)) return *extent;
  const auto* integer = std::get_if<WideInt>(std::get_if<Literal>(&term));
  return integer != nullptr ? std::optional<Extent>(to_int64(*integer)) : std::nullopt;
}

Term at_values(const Term& term, std::span<const Size> sizes) {
  const auto* extent = std::get_if<Extent>(&term);
  return extent != nullptr ? to_term(Extent(substitute(*extent, sizes).hint())) : term;
}

}  // namespace kw::syntax
