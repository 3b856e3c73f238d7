#pragma once

#include <set>
#include <string_view>

#include "ir/program.h"
#include "ir/syntax/expression_parser.h"

namespace kw::syntax {

/// Reads what follows `assume`. `seen` holds the keys of the block's earlier such statements.
void parse_assumptions(Lexer& lexer, ExpressionParser& expressions,
                       std::set<std::string_view>& seen, Numerics& numerics);

}  // namespace kw::syntax
