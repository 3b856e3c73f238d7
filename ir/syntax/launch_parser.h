#pragma once

#include <cstdint>
#include <span>

#include "ir/program.h"
#include "ir/syntax/expression_parser.h"

namespace kw::syntax {

/// Reads what follows `launch`.
Launch parse_launch(Lexer& lexer, ExpressionParser& expressions, const Scope& params,
                    std::span<const Buffer> buffers);

/// Reads what follows `call`.
Launch parse_call(Lexer& lexer, ExpressionParser& expressions, const Scope& params,
                  std::span<const Buffer> buffers);

/// Fails unless exactly one buffer has that name.
std::uint32_t buffer_index(const Token& name, std::span<const Buffer> buffers);

}  // namespace kw::syntax
