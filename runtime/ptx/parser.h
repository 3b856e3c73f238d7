#pragma once

#include "runtime/ptx/syntax.h"

// Reads PTX in time linear in its length. Bodies and initialisers are read only on demand, so that
// what no launched kernel needs costs little and cannot fail. Each function throws InputError, with
// the line, if the text is not PTX.
namespace kw::ptx {

Module parse_module(std::string_view text);

/// A function's body. Its braces are balanced.
std::vector<Statement> parse_body(Excerpt text);

Operand parse_initializer(Excerpt text);

[[noreturn]] void reject(int line, const std::string& problem);

}  // namespace kw::ptx
