#pragma once

#include "ir/syntax/expression_parser.h"

namespace kw::syntax {

/// Reads what follows a kernel's name: its inputs and its body, up to the closing brace.
Graph parse_kernel(Lexer& lexer, const Token& name, const Scope& params, Functions& functions,
                   const OpRegistry& registry);

/// Skips empty lines.
void skip_line_ends(Lexer& lexer);

}  // namespace kw::syntax
