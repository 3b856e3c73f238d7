#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/syntax/expression_parser.h"

namespace kw::syntax {

/// A file's `function` statements. A call reads the body again with its arguments in scope, so a
/// function suits any types and shapes, and leaves no trace in the graph.
class Functions {
 public:
  /// Reads what follows `function NAME`. The body sees `params`, and the functions before it.
  void define(Lexer& lexer, const Token& name, const Scope& params, ExpressionParser& constants);

  /// Within a body, only those before it count. So none calls itself, and one may wrap an op.
  bool contains(std::string_view name) const;
  /// Reads the arguments, and gives what the function returns.
  std::vector<Term> call(const Token& name, Lexer& lexer, ExpressionParser& caller,
                         GraphBuilder& builder);

 private:
  struct Parameter {
    std::string name;
    std::optional<Term> fallback;
  };
  struct Function {
    std::vector<Parameter> parameters;
    Scope params;
    /// After the opening brace.
    Lexer body;
    std::size_t tokens = 0;
    std::size_t number = 0;
  };

  static Scope read_arguments(const Token& name, const Function& function, Lexer& lexer,
                              ExpressionParser& caller);

  std::map<std::string, Function, std::less<>> functions_;
  /// The calls under way, the outermost first.
  std::vector<const Function*> active_;
  std::size_t tokens_read_ = 0;
};

/// Reads `NAME = VALUE`, or several names for a call with several results, into `scope`.
void parse_assignment(Lexer& lexer, Scope& scope, ExpressionParser& expressions,
                      GraphBuilder& builder);

}  // namespace kw::syntax
