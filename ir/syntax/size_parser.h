#pragma once

#include <memory>
#include <string>

#include "ir/syntax/expression_parser.h"
#include "ir/syntax/parser.h"

namespace kw::syntax {

/// Reads what follows `size NAME =`.
Size parse_size(Lexer& lexer, ExpressionParser& expressions, const Token& name);

/// The `size` statement, with its line end.
std::string size_text(const Size& size);

/// As `parse_implementation`, for any graph. If it has sizes, the block is kept, and read again for
/// each of their values: whatever it computes from them is then plain arithmetic on literals.
void implement_graph(Lexer& lexer, Graph& graph, const Scope& params, const OpRegistry& registry,
                     const ParseOptions& options);

}  // namespace kw::syntax
