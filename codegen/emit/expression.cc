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

std::string spell_call(const Call& call, std::span<const Expr> operands) {
  std::string parameters;
  for (const TemplateArgument& argument : call.template_arguments) {
    parameters += parameters.empty() ? "<" : ", ";
    const auto* type = std::get_if<Type>(&argument);
    parameters += type != nullptr ? spell(*type) : std::to_string(std::get<std::int64_t>(argument));
  }
  return fmt::format("{}{}{}{}({})", call.is_method ? at_least(kAtom, operands[0]) + "." : "",
                     call.function, parameters, parameters.empty() ? "" : ">",
                     spell_list(operands.subspan(call.is_method ? 1 : 0)));
}

Spelled spell_binary(Binary op, const ExprNode& node) {
  static const std::map<Binary, Spelled> symbols = {
      {Binary::either, {"||", kOr}},      {Binary::both, {"&&", kAnd}},
      {Binary::less, {"<", kComparison}}, {Binary::equal, {"==", kComparison}},
      {Binary::add, {"+", kSum}},         {Binary::subtract, {"-", kSum}},
      {Binary::multiply, {"*", kProduct}}};
  const auto& [symbol, binding] = symbols.at(op);
  // A sum of positions may be regrouped, but a pointer must not leave its buffer on the way.
  const bool associates = op == Binary::add && node.type.form != Form::pointer;
  return {fmt::format("{} {} {}", at_least(binding, node.operands[0]), symbol,
                      at_least(associates ? binding : Binding(binding + 1), node.operands[1])),
          binding};
}

std::string spell_pattern(std::string_view pattern, std::span<const Expr> operands) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    text += pattern[i] == '$' ? at_least(kAtom, operands[pattern[++i] - '0'])
                              : std::string(1, pattern[i]);
  }
  return text;
}

Spelled spell_bound(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  const auto first = [&] { return at_least(kAtom, operands[0]); };
  const Overloaded spell_kind{
      [](const Integer& integer) {
        const bool is_wide =
            std::abs(std::int64_t{integer.value}) > std::numeric_limits<std::int32_t>::max();
        return spell_literal(Scalar::from_int(is_wide ? DType::i64 : DType::i32, integer.value));
      },
      [](Literal literal) { return spell_literal(literal.value); },
      [](const Variable& variable) { return Spelled{variable.name}; },
      [](Builtin which) {
        return Spelled{which == Builtin::thread ? "threadIdx.x" : "blockIdx.x"};
      },
      [&](Binary op) { return spell_binary(op, *expr.get()); },
      [&](Select) {
        return Spelled{fmt::format("{} ? {} : {}", at_least(kOr, operands[0]),
                                   at_least(kOr, operands[1]), at_least(kOr, operands[2])),
                       kLoosest};
      },
      [&](Subscript) { return Spelled{fmt::format("{}[{}]", first(), spell(operands[1]))}; },
      [&](Address) { return Spelled{"&" + first(), kPrefix}; },
      [&](Member member) { return Spelled{fmt::format("{}.{}", first(), member.name)}; },
      [&](const Call& call) { return Spelled{spell_call(call, operands)}; },
      [&](Pattern pattern) { return Spelled{spell_pattern(pattern.text, operands), kLoosest}; },
      [&](Convert) { return Spelled{fmt::format("({}){}", spell(expr->type), first()), kPrefix}; },
      [&](Aggregate) { return Spelled{spell(expr->type) + "{" + spell_list(operands) + "}"}; }};
  return std::visit(spell_kind, expr->kind);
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
