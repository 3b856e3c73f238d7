#pragma once

#include "ir/syntax/expression_parser.h"
#include "ir/tensor_map.h"

// `tensor_map(x, shape=[rows, cols], box=[64, 32], swizzle=64)`. As everywhere in the language, the
// outermost axis comes first and strides count elements.
namespace kw::syntax {

/// Reads from after the pointer up to the closing bracket. `where` is the start of the whole.
TensorMap parse_tensor_map(Lexer& lexer, ExpressionParser& expressions, const Buffer& buffer,
                           std::int64_t offset, const SourceLocation& where);

}  // namespace kw::syntax
