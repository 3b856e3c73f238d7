#pragma once

#include <memory>

#include "ir/implementation.h"
#include "ir/syntax/expression_parser.h"

namespace kw::syntax {

/// Reads an `implement` block for `graph`, from the word `from` to the closing brace.
std::shared_ptr<const Implementation> parse_implementation(Lexer& lexer, const Graph& graph,
                                                           const Scope& params,
                                                           const OpRegistry& registry);

}  // namespace kw::syntax
