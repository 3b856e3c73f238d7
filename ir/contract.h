#pragma once

#include <string>

#include "ir/graph.h"
#include "ir/literal.h"

// What callers promise of an input. Mistakes throw InputError with the cause, without a location.
namespace kw {

/// What cudaMalloc and hipMalloc give, and so what foreign code gets unless a contract says
/// `align`.
inline constexpr int kAllocationAlignment = 256;

/// The values of `dtype` with low <= value < high. Float ends are rounded to it first, as they are
/// in a comparison.
ValueRange half_open_range(const syntax::Literal& low, const syntax::Literal& high, DType dtype);

/// An item of `also`.
Scalar listed_value(const syntax::Literal& value, DType dtype);

/// The bytes of `align`.
int checked_alignment(std::int64_t bytes, DType dtype);

/// Fails if no tensor of that type and layout can keep the input's contract.
void check_contract(const Input& input, const TensorType& type);

/// As it follows an input's type, with a space before each item.
std::string contract_text(const Contract& contract);

}  // namespace kw
