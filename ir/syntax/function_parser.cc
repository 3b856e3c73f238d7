#include "ir/syntax/function_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/dtype.h"
#include "ir/syntax/kernel_parser.h"
#include "ir/syntax/keys.h"
#include "support/suggest.h"

namespace kw::syntax {
namespace {

constexpr std::size_t kDeepestCalls = 32;
/// Over all calls in a file. Functions that call others twice could otherwise take for ever.
constexpr std::size_t kMostTokensRead = std::size_t{1} << 24;

}  // namespace

void Functions::define(Lexer& lexer, const Token& name, const Scope& params,
                       ExpressionParser& constants) {
  if (parse_dtype(name.text)) {
    fail_at(name.location, fmt::format("'{}' is a dtype and cannot name a function", name.text));
  }
  std::vector<Parameter> parameters;
  lexer.read_list("(", [&] {
    const Token parameter = lexer.expect_name("a parameter's name");
    if (std::ranges::count(parameters, parameter.text, &Parameter::name) != 0) {
      fail_at(parameter.location,
              fmt::format("there are two parameters named '{}'", parameter.text));
    }
    if (lexer.at(":")) fail_at(lexer.peek().location, "a function's parameters have no types");
    parameters.push_back({std::string(parameter.text)});
    if (!lexer.accept("=")) return;
    const Term& fallback = parameters.back().fallback.emplace(constants.expression());
    if (std::holds_alternative<NodeId>(fallback) || std::holds_alternative<SizedReal>(fallback)) {
      fail_at(parameter.location, "a default must be a constant, but is " + describe(fallback));
    }
  });
  skip_line_ends(lexer);
  lexer.expect("{");
  Function function{std::move(parameters), {}, lexer};
  for (; !lexer.accept("}"); ++function.tokens) {
    if (lexer.peek().kind == TokenKind::file_end || lexer.at("{")) lexer.fail_expecting("'}'");
    const Token token = lexer.take();
    if (const auto param = params.find(token.text); param != params.end())
      function.params.insert(*param);
  }
  function.number = functions_.size();
  functions_.emplace(name.text, std::move(function));
}

Scope Functions::read_arguments(const Token& name, const Function& function, Lexer& lexer,
                                ExpressionParser& caller) {
  std::vector<std::string_view> names(function.parameters.size());
  std::ranges::transform(function.parameters, names.begin(), &Parameter::name);
  Scope scope;
  bool after_keyword = false;
  lexer.read_list("(", [&] {
    const Token first = lexer.peek();
    const bool is_named = first.kind == TokenKind::name && lexer.peek(1).text == "=";
    if (is_named) {
      if (std::ranges::count(names, first.text) == 0) fail_unknown(first, "parameter", names);
      lexer.take();
      lexer.take();
    } else if (after_keyword) {
      fail_at(first.location, "an argument without a name cannot follow one with a name");
    } else if (scope.size() == names.size()) {
      fail_at(first.location,
              fmt::format("'{}' takes at most {} arguments", name.text, names.size()));
    }
    after_keyword = is_named;
    const std::string_view parameter = is_named ? first.text : names[scope.size()];
    if (!scope.emplace(parameter, caller.expression()).second) {
      fail_at(first.location, fmt::format("'{}' is given twice", parameter));
    }
  });
  for (const auto& [parameter, fallback] : function.parameters) {
    if (fallback) scope.emplace(parameter, *fallback);
    if (!scope.contains(parameter)) {
      fail_at(name.location, fmt::format("'{}' needs '{}'", name.text, parameter));
    }
  }
  scope.insert(function.params.begin(), function.params.end());
  return scope;
}

std::vector<Term> Functions::call(const Token& name, Lexer& lexer, ExpressionParser& caller,
                                  GraphBuilder& builder) {
  const Function& function = functions_.find(name.text)->second;
  Scope scope = read_arguments(name, function, lexer, caller);
  tokens_read_ += function.tokens;
  if (active_.size() == kDeepestCalls || tokens_read_ > kMostTokensRead) {
    fail_at(name.location, fmt::format("calls go beyond the limits of {} deep and {} tokens in all",
                                       kDeepestCalls, kMostTokensRead));
  }
  Lexer body = function.body;
  ExpressionParser expressions = caller.nested(body, scope);
  std::vector<Term> results;
  active_.push_back(&function);
  try {
    for (skip_line_ends(body); !body.accept("return"); skip_line_ends(body)) {
      if (body.at("}")) {
        fail_at(body.peek().location,
                fmt::format("the function '{}' ends without a 'return'", name.text));
      }
      parse_assignment(body, scope, expressions, builder);
    }
    do {
      results.push_back(expressions.expression());
    } while (body.accept(","));
    skip_line_ends(body);
    if (!body.at("}")) body.fail_expecting("'}', since 'return' ends a function");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}\nin the call of '{}' on line {}", error.what(), name.text,
                                 name.location.line));
  }
  active_.pop_back();
  return results;
}

bool Functions::contains(std::string_view name) const {
  const auto found = functions_.find(name);
  return found != functions_.end() &&
         (active_.empty() || found->second.number < active_.back()->number);
}

void parse_assignment(Lexer& lexer, Scope& scope, ExpressionParser& expressions,
                      GraphBuilder& builder) {
  std::vector<Token> names = {lexer.expect_name("a statement, such as y = sum(x)")};
  while (lexer.accept(",")) names.push_back(lexer.expect_name("a name for the next result"));
  if (!lexer.accept("=")) {
    constexpr std::string_view kReturn[] = {"return"};
    if (nearest_name(names[0].text, kReturn)) {
      fail_at(names[0].location,
              fmt::format("unknown statement '{}'; did you mean 'return'?", names[0].text));
    }
    lexer.fail_expecting(fmt::format("'=' after '{}'", names.back().text));
  }
  std::vector<Term> terms =
      names.size() == 1 ? std::vector{expressions.expression()} : expressions.results(names.size());
  if (lexer.peek().kind != TokenKind::line_end && !lexer.at("}") &&
      lexer.peek().kind != TokenKind::file_end) {
    lexer.fail_expecting("the end of the line");
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto* node = std::get_if<NodeId>(&terms[i]);
    if (node != nullptr && builder.node(*node).name.empty()) {
      builder.set_name(*node, std::string(names[i].text));
    }
    scope[std::string(names[i].text)] = std::move(terms[i]);
  }
}

}  // namespace kw::syntax
