#include "ir/syntax/expression_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "ir/dtype.h"
#include "ir/rules.h"
#include "ir/sized_call.h"
#include "ir/syntax/function_parser.h"
#include "support/check.h"
#include "support/suggest.h"

namespace kw::syntax {
namespace {

constexpr int kComparison = 1;

/// Python's; 0 for anything but a binary operator.
int precedence(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "//" || symbol == "%") return 7;
  if (symbol == "+" || symbol == "-") return 6;
  if (symbol == "<<" || symbol == ">>") return 5;
  if (symbol == "&") return 4;
  if (symbol == "^") return 3;
  if (symbol == "|") return 2;
  const bool compares = symbol == "<" || symbol == "<=" || symbol == ">" || symbol == ">=" ||
                        symbol == "==" || symbol == "!=";
  return compares ? kComparison : 0;
}

std::optional<Literal> literal_word(std::string_view word) {
  if (word == "true" || word == "True") return true;
  if (word == "false" || word == "False") return false;
  if (word == "inf") return Real{std::numeric_limits<double>::infinity()};
  if (word == "nan") return Real{std::numeric_limits<double>::quiet_NaN()};
  return std::nullopt;
}

}  // namespace

const Term& look_up(const Scope& scope, const Token& name) {
  const auto found = scope.find(name.text);
  if (found != scope.end()) return found->second;
  std::vector<std::string_view> names;
  for (const auto& entry : scope) names.emplace_back(entry.first);
  names.insert(names.end(), {"true", "false"});
  std::string hint = did_you_mean(name.text, names);
  if (name.text == "None") hint = "; leave the argument out instead";
  if (name.text == "not") hint = "; use '~'";
  fail_at(name.location, fmt::format("unknown name '{}'{}", name.text, hint));
}

Term ExpressionParser::expression() { return binary(kComparison); }

std::int64_t ExpressionParser::integer(std::string_view role) {
  const SourceLocation start = lexer_.peek().location;
  return integer_of(expression(), start, role);
}

Extent ExpressionParser::extent(std::string_view role) {
  const SourceLocation start = lexer_.peek().location;
  const Term term = expression();
  const auto* sized = std::get_if<Extent>(&term);
  return sized != nullptr ? *sized : Extent(integer_of(term, start, role));
}

Extents ExpressionParser::extents(std::string_view role) {
  Extents items;
  lexer_.read_list("[", [&] { items.push_back(extent(role)); });
  return items;
}

std::int64_t ExpressionParser::integer_of(const Term& term, const SourceLocation& start,
                                          std::string_view role) {
  const auto* literal = std::get_if<Literal>(&term);
  if (literal == nullptr || !std::holds_alternative<WideInt>(*literal)) {
    const bool is_real = literal != nullptr ? std::holds_alternative<Real>(*literal)
                                            : std::holds_alternative<SizedReal>(term);
    fail_at(start, fmt::format("{} must be an integer, but is {}{}", role, describe(term),
                               is_real ? "; '//' divides integers" : ""));
  }
  return located_at(start, [&] { return to_int64(std::get<WideInt>(*literal)); });
}

std::int64_t ExpressionParser::integer_within(std::string_view role, std::int64_t least,
                                              std::int64_t most) {
  const SourceLocation start = lexer_.peek().location;
  const std::int64_t value = integer(role);
  if (value < least || value > most) {
    fail_at(start, fmt::format("{} must be from {} to {}, but is {}", role, least, most, value));
  }
  return value;
}

Scalar ExpressionParser::scalar(DType dtype) {
  const SourceLocation start = lexer_.peek().location;
  const Literal literal = number();
  return located_at(start, [&] { return adopt_dtype(literal, dtype); });
}

Literal ExpressionParser::number() {
  const SourceLocation start = lexer_.peek().location;
  const Term term = expression();
  const auto* literal = std::get_if<Literal>(&term);
  if (literal == nullptr) fail_at(start, "expected a number, but found " + describe(term));
  return *literal;
}

IntList ExpressionParser::list(std::string_view role) {
  IntList items;
  lexer_.read_list("[", [&] { items.push_back(integer(role)); });
  return items;
}

DType ExpressionParser::dtype() {
  if (lexer_.peek().kind != TokenKind::name) lexer_.fail_expecting("a dtype");
  const Token name = lexer_.take();
  if (const auto builtin = parse_dtype(name.text)) return *builtin;
  if (const auto found = scope_.find(name.text); found != scope_.end()) {
    if (const auto* value = std::get_if<DType>(&found->second)) return *value;
    fail_at(name.location,
            fmt::format("expected a dtype, but '{}' is {}", name.text, describe(found->second)));
  }
  std::vector<std::string_view> names = dtype_spellings();
  for (const auto& [candidate, term] : scope_) {
    if (std::holds_alternative<DType>(term)) names.emplace_back(candidate);
  }
  std::string hint = did_you_mean(name.text, names);
  if (name.text == "float") hint = "; did you mean 'f32'?";
  if (name.text == "int") hint = "; did you mean 'i32'?";
  if (hint.empty()) {
    names.clear();
    for (const DType known : all_dtypes()) names.push_back(to_string(known));
    hint = "; the dtypes are " + join_names(names);
  }
  fail_at(name.location, fmt::format("unknown dtype '{}'{}", name.text, hint));
}

Term ExpressionParser::binary(int lowest_precedence) {
  Term left = unary();
  while (precedence(lexer_.peek().text) >= lowest_precedence) {
    const Token symbol = lexer_.take();
    Term right = binary(precedence(symbol.text) + 1);
    if (precedence(symbol.text) == kComparison && precedence(lexer_.peek().text) == kComparison) {
      fail_at(lexer_.peek().location, "comparisons do not chain; write (a < b) & (b < c)");
    }
    left = apply_operator(symbol, {{std::move(left), std::move(right)}});
  }
  return left;
}

Term ExpressionParser::unary() {
  if (nesting_ > kMaxNesting) {
    fail_at(lexer_.peek().location,
            fmt::format("the expression nests more than {} deep; name a part of it", kMaxNesting));
  }
  ++nesting_;
  Term term;
  if (lexer_.at("-") || lexer_.at("~")) {
    const Token symbol = lexer_.take();
    term = apply_operator(symbol, {{unary()}});
  } else {
    term = primary();
  }
  --nesting_;
  if (lexer_.at("[") && std::holds_alternative<NodeId>(term)) {
    fail_at(lexer_.peek().location,
            "a tensor cannot be indexed; use slice(x, axis=, start=, stop=, step=)");
  }
  return term;
}

Term ExpressionParser::primary() {
  if (lexer_.at("[")) return to_term(extents("an item of a list"));
  if (lexer_.at("(")) {
    const Token open = lexer_.take();
    Term inner = expression();
    if (lexer_.at(",")) fail_at(open.location, "a list goes in square brackets, as in [0, 1]");
    lexer_.close(open);
    return inner;
  }
  if (lexer_.peek().kind == TokenKind::number) {
    const Token number = lexer_.take();
    return located_at(number.location, [&] { return parse_number(number.text); });
  }
  if (lexer_.peek().kind != TokenKind::name || lexer_.at("return")) {
    lexer_.fail_expecting("an expression");
  }
  const Token name = lexer_.take();
  return lexer_.at("(") ? call(name) : named(name);
}

Term ExpressionParser::named(const Token& name) {
  if (const auto literal = literal_word(name.text)) return *literal;
  if (!scope_.contains(name.text)) {
    if (const auto builtin = parse_dtype(name.text)) return *builtin;
    if (lexer_.at(".")) {
      fail_at(name.location, fmt::format("names have no prefix; drop '{}.'", name.text));
    }
  }
  return look_up(scope_, name);
}

ExpressionParser ExpressionParser::nested(Lexer& lexer, const Scope& scope) const {
  ExpressionParser inner(lexer, scope, builder_, functions_);
  inner.nesting_ = nesting_;
  return inner;
}

std::vector<Term> ExpressionParser::call_function(const Token& name, std::size_t count) {
  std::vector<Term> results = functions_->call(name, lexer_, *this, builder_);
  if (results.size() != count) {
    fail_at(name.location,
            fmt::format("'{}' returns {} value(s), but {} wanted here", name.text, results.size(),
                        count == 1 ? "one is" : fmt::format("{} are", count)));
  }
  return results;
}

Term ExpressionParser::call(const Token& name) {
  if (functions_ != nullptr && functions_->contains(name.text)) return call_function(name, 1)[0];
  if (parse_dtype(name.text)) {
    fail_at(name.location, fmt::format("a dtype is not an op; write cast(x, {})", name.text));
  }
  builder_.set_location(name.location);
  const OpDef& op = builder_.find_op(name.text);
  return apply_call(builder_, op, arguments(name, op));
}

std::vector<Term> ExpressionParser::results(std::size_t count) {
  const Token name = lexer_.peek();
  if (functions_ != nullptr && functions_->contains(name.text))
    return call_function(lexer_.take(), count);
  if (count != 2 || !lexer_.accept("top_k")) {
    lexer_.fail_expecting("a function, or 'top_k', the one op that has two results");
  }
  const OpDef& values = builder_.find_op("top_k_values");
  const Call call = arguments(name, values);
  return {apply_call(builder_, values, call),
          apply_call(builder_, builder_.find_op("top_k_indices"), call)};
}

Call ExpressionParser::arguments(const Token& name, const OpDef& op) {
  Call call;
  bool after_keyword = false;
  lexer_.read_list("(", [&] { argument(op, call, after_keyword); });
  builder_.set_location(name.location);
  return call;
}

void ExpressionParser::argument(const OpDef& op, Call& call, bool& after_keyword) {
  const Token first = lexer_.peek();
  const AttributeDef* attribute = nullptr;
  const bool is_named = first.kind == TokenKind::name && lexer_.peek(1).text == "=";
  if (is_named && std::ranges::count(op.late_operands, first.text) != 0) {
    if (call.operands.size() >= op.late_operands.size() ||
        op.late_operands[call.operands.size()] != first.text) {
      fail_at(first.location, fmt::format("'{}' takes {}, once each and in that order", op.name,
                                          join_names(op.late_operands)));
    }
    lexer_.take();
    lexer_.take();
    after_keyword = true;
    call.operands.push_back(expression());
    return;
  }
  if (is_named) {
    attribute = located_at(first.location, [&] { return &find_attribute_def(op, first.text); });
    if (call.attributes.contains(std::string(first.text))) {
      fail_at(first.location, fmt::format("'{}' is given twice", first.text));
    }
    lexer_.take();
    lexer_.take();
    after_keyword = true;
  } else if (after_keyword) {
    fail_at(first.location, "an argument without a name cannot follow one with a name");
  } else if (op.takes_list && call.operands.empty()) {
    if (!lexer_.at("[")) lexer_.fail_expecting(fmt::format("a list, as in {}([a, b], 0)", op.name));
    lexer_.read_list("[", [&] { call.operands.push_back(expression()); });
    if (call.operands.empty()) fail_at(first.location, "the list of tensors is empty");
    return;
  } else if ((std::ssize(call.operands) < op.operand_count || op.attributes.empty()) &&
             (op.late_operands.empty() || call.attributes.size() == op.attributes.size())) {
    call.operands.push_back(expression());
    return;
  } else if (call.attributes.size() < op.attributes.size()) {
    attribute = &op.attributes[call.attributes.size()];
  } else {
    fail_at(first.location, fmt::format("'{}' takes at most {} arguments", op.name,
                                        op.operand_count + op.attributes.size()));
  }
  call.attributes.emplace(attribute->name,
                          attribute->kind == AttributeKind::dtype ? dtype() : expression());
}

Term ExpressionParser::apply_operator(const Token& symbol, const Call& call) {
  const OpDef* op =
      builder_.registry().find_operator(symbol.text, static_cast<int>(call.operands.size()));
  check(op != nullptr, "each operator has an op");
  builder_.set_location(symbol.location);
  return apply_call(builder_, *op, call);
}

}  // namespace kw::syntax
