#pragma once

#include <optional>
#include <span>
#include <string>

#include "codegen/fusion/group.h"
#include "codegen/lower/kernel_ir.h"
#include "ir/target.h"

// The arithmetic on single values. A float narrower than f32 travels as an f32 that is rounded
// only where it is used, since a store rounds it anyway.
namespace kw::kir {

/// For `apply` and `cast` values. `operands` are as they were computed, not yet rounded.
Expr compute(const Group& group, const Value& value, std::span<const Expr> operands, MathMode math);

/// The primitive that does this op on two vectors of 16-bit floats with the same bits as through
/// f32, if the target has one.
std::optional<std::string> packed_primitive(const Value& value, const Target& target);

}  // namespace kw::kir
