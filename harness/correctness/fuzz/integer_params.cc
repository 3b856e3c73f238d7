#include "harness/correctness/fuzz/integer_params.h"

#include <optional>

#include "ir/syntax/expression_parser.h"
#include "ops/registry.h"

namespace kw {
namespace {

/// Nothing if the next expression is a dtype or names a param.
std::optional<std::int64_t> read_constant(syntax::Lexer lexer) {
  GraphBuilder constants("constants", builtin_ops());
  const syntax::Scope no_names;
  try {
    return syntax::ExpressionParser(lexer, no_names, constants).integer("a param");
  } catch (const InputError&) {
    return std::nullopt;
  }
}

syntax::Lexer lexer_of(const std::string& text) {
  return syntax::Lexer(std::make_shared<const SourceFile>(SourceFile{"", text}));
}

}  // namespace

std::vector<IntegerParam> integer_params(const std::shared_ptr<const SourceFile>& file,
                                         const Settings& given) {
  using syntax::TokenKind;
  std::vector<IntegerParam> params;
  syntax::Lexer lexer(file);
  int depth = 0;
  while (lexer.peek().kind != TokenKind::file_end) {
    const syntax::Token token = lexer.take();
    if (token.text == "{" || token.text == "(") ++depth;
    if (token.text == "}" || token.text == ")") --depth;
    if (depth != 0 || token.text != "param" || lexer.peek(1).text != "=") continue;
    const std::string name(lexer.take().text);
    lexer.take();
    const auto set = given.find(name);
    const auto value = read_constant(set == given.end() ? lexer : lexer_of(set->second));
    if (value) params.push_back({name, *value});
  }
  return params;
}

}  // namespace kw
