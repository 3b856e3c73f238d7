#include "codegen/emit/expression.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <map>
#include <span>

#include "ir/decimal.h"
#include "ir/dtype.h"
#include "support/check.h"

namespace kw::kir {
namespace {

/// How tightly an expression binds.
enum Binding : std::uint8_t { kLoosest, kOr, kAnd, kComparison, kSum, kProduct, kPrefix, kAtom };

struct Spelled {
  std::string text;
  Binding binding = kAtom;
};

std::string register_type(DType dtype) {
  static const std::map<DType, std::string> names = {
      {DType::boolean, "bool"},       {DType::i8, "signed char"},
      {DType::i16, "short"},          {DType::i32, "int"},
      {DType::i64, "long long"},      {DType::u8, "unsigned char"},
      {DType::u16, "unsigned short"}, {DType::u32, "unsigned"},
      {DType::f32, "float"},          {DType::u64, "unsigned long long"},
      {DType::f64, "double"}};
  return names.at(dtype);
}

std::string element_type(DType dtype) {
  const bool has_register = dtype == compute_type(dtype) && dtype != DType::boolean;
  return has_register ? register_type(dtype) : fmt::format("kw_{}", to_string(dtype));
}

Spelled signed_text(std::string text) {
  const Binding binding = text.starts_with('-') ? kPrefix : kAtom;
  return {std::move(text), binding};
}

Spelled spell_literal(const Scalar& value) {
  const DType dtype = value.dtype;
  if (dtype == DType::boolean) return {value.bits != 0 ? "true" : "false"};
  if (is_float(dtype)) {
    const bool is_single = dtype == DType::f32;
    // Compilers warn of a subnormal literal, and have none for what is not finite.
    const double number = value.to_double();
    if (number == 0 ||
        (is_single ? std::isnormal(static_cast<float>(number)) : std::isnormal(number))) {
      return signed_text(shortest_decimal(value) + (is_single ? "f" : ""));
    }
    return {is_single ? fmt::format("__uint_as_float({:#x}u)", value.bits)
                      : fmt::format("__longlong_as_double({:#x}ull)", value.bits)};
  }
  if (size_of(dtype) < 4) {
    return {fmt::format("({}){}", register_type(dtype), value.to_int()), kPrefix};
  }
  const std::string_view width = size_of(dtype) == 8 ? "ll" : "";
  if (is_unsigned_integer(dtype)) return {fmt::format("{}u{}", value.bits, width)};
  if (value.to_int() == smallest_integer(dtype)) {
    return {fmt::format("{}{} - 1", value.to_int() + 1, width), kSum};
  }
  return signed_text(fmt::format("{}{}", value.to_int(), width));
}

Spelled spell_bound(const Expr& expr);

std::string at_least(Binding binding, const Expr& expr) {
  Spelled spelled = spell_bound(expr);
  return spelled.binding >= binding ? std::move(spelled.text) : "(" + spelled.text + ")";
}

std::string spell_list(std::span<const Expr> items) {
  std::string text;
  for (const Expr& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

std::string spell_call(const ExprNode& node, std::span<const Expr> arguments) {
  std::string parameters;
  for (const TemplateArgument& argument : node.template_arguments) {
    parameters += parameters.empty() ? "<" : ", ";
    const auto* type = std::get_if<Type>(&argument);
    parameters += type != nullptr ? spell(*type) : std::to_string(std::get<std::int64_t>(argument));
  }
  return fmt::format("{}{}{}({})", node.text, parameters, parameters.empty() ? "" : ">",
                     spell_list(arguments));
}

Spelled spell_binary(const ExprNode& node) {
  static const std::map<std::string, Binding> bindings = {
      {"||", kOr}, {"&&", kAnd}, {"<", kComparison}, {"==", kComparison},
      {"+", kSum}, {"-", kSum},  {"*", kProduct}};
  const Binding binding = bindings.at(node.text);
  // A sum of positions may be regrouped, but a pointer must not leave its buffer on the way.
  const bool associates = node.text == "+" && node.type.form != Form::pointer;
  return {fmt::format("{} {} {}", at_least(binding, node.operands[0]), node.text,
                      at_least(associates ? binding : Binding(binding + 1), node.operands[1])),
          binding};
}

std::string spell_pattern(const ExprNode& node) {
  std::string text;
  for (std::size_t i = 0; i < node.text.size(); ++i) {
    if (node.text[i] == '$') {
      text += at_least(kAtom, node.operands.at(node.text[++i] - '0'));
    } else {
      text += node.text[i];
    }
  }
  return text;
}

Spelled spell_bound(const Expr& expr) {
  const ExprNode& node = *expr.get();
  const std::vector<Expr>& operands = node.operands;
  switch (node.kind) {
    case ExprKind::integer: {
      const bool is_wide = std::abs(node.integer) > std::numeric_limits<std::int32_t>::max();
      return spell_literal(Scalar::from_int(is_wide ? DType::i64 : DType::i32, node.integer));
    }
    case ExprKind::literal:
      return spell_literal(node.literal);
    case ExprKind::variable:
      return {node.text};
    case ExprKind::binary:
      return spell_binary(node);
    case ExprKind::select:
      return {fmt::format("{} ? {} : {}", at_least(kOr, operands[0]), at_least(kOr, operands[1]),
                          at_least(kOr, operands[2])),
              kLoosest};
    case ExprKind::subscript:
      return {fmt::format("{}[{}]", at_least(kAtom, operands[0]), spell(operands[1]))};
    case ExprKind::address:
      return {"&" + at_least(kAtom, operands[0]), kPrefix};
    case ExprKind::member:
      return {at_least(kAtom, operands[0]) + "." + node.text};
    case ExprKind::method:
      return {at_least(kAtom, operands[0]) + "." +
              spell_call(node, std::span(operands).subspan(1))};
    case ExprKind::call:
      return {spell_call(node, operands)};
    case ExprKind::pattern:
      return {spell_pattern(node), kLoosest};
    case ExprKind::convert:
      return {fmt::format("({}){}", spell(node.type), at_least(kAtom, operands[0])), kPrefix};
    case ExprKind::aggregate:
      return {fmt::format("{}{{{}}}", spell(node.type), spell_list(operands))};
  }
  internal_error("unknown kind of expression");
}

}  // namespace

std::string spell(const Type& type) {
  switch (type.form) {
    case Form::none:
      return "void";
    case Form::scalar:
      return register_type(type.dtype);
    case Form::element:
      return element_type(type.dtype);
    case Form::vector:
      return fmt::format("kw_vector<{}, {}>", element_type(type.dtype), type.width);
    case Form::pointer:
      return element_type(type.dtype) + "*";
    case Form::state: {
      const Reducer& reducer = type.reducer;
      return fmt::format("kw_{}<{}{}>", reducer.name(), register_type(reducer.dtype),
                         reducer.tracks_index() ? ", " + register_type(reducer.index) : "");
    }
  }
  internal_error("unknown form of type");
}

std::string spell(const Expr& expr) { return spell_bound(expr).text; }

std::string spell_extents(const IntList& extents) {
  std::string text;
  for (const std::int64_t extent : extents) text += fmt::format("[{}]", extent);
  return text;
}

}  // namespace kw::kir
