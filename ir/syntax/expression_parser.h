#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/call.h"
#include "ir/syntax/lexer.h"

namespace kw::syntax {

/// The names in view, and what they stand for.
using Scope = std::map<std::string, Term, std::less<>>;

class Functions;

/// Reads expressions and evaluates them as it goes: constants fold, and ops on tensors become
/// nodes of the builder's graph.
class ExpressionParser {
 public:
  /// Brackets and unary operators may nest this deep, which keeps the recursion within any stack.
  static constexpr int kMaxNesting = 200;

  ExpressionParser(Lexer& lexer, const Scope& scope, GraphBuilder& builder,
                   Functions* functions = nullptr)
      : lexer_(lexer), scope_(scope), builder_(builder), functions_(functions) {}

  /// For the body of a function that this one calls.
  ExpressionParser nested(Lexer& lexer, const Scope& scope) const;

  Term expression();
  /// `role` names the value in messages, as in "an extent".
  std::int64_t integer(std::string_view role);
  std::int64_t integer_within(std::string_view role, std::int64_t least, std::int64_t most);
  Literal number();
  Scalar scalar(DType dtype);
  IntList list(std::string_view role);
  /// Like `integer` and `list`, but they may depend on sizes.
  Extent extent(std::string_view role);
  Extents extents(std::string_view role);
  /// A dtype's name or a name that stands for one. A tensor named like a dtype does not hide it.
  DType dtype();
  /// A call of a function with several results, or of `top_k`, the one op that has two.
  std::vector<Term> results(std::size_t count);

 private:
  static std::int64_t integer_of(const Term& term, const SourceLocation& start,
                                 std::string_view role);
  Term binary(int lowest_precedence);
  Term unary();
  Term primary();
  Term named(const Token& name);
  Term call(const Token& name);
  std::vector<Term> call_function(const Token& name, std::size_t count);
  Call arguments(const Token& name, const OpDef& op);
  void argument(const OpDef& op, Call& call, bool& after_keyword);
  Term apply_operator(const Token& symbol, const Call& call);

  Lexer& lexer_;
  const Scope& scope_;
  GraphBuilder& builder_;
  Functions* functions_;
  int nesting_ = 0;
};

/// What `name` stands for. Fails, with a suggestion, if it is not in the scope.
const Term& look_up(const Scope& scope, const Token& name);

}  // namespace kw::syntax
