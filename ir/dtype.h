#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernwright/types.h"

namespace kw {

inline constexpr std::size_t kDTypeCount = 18;

std::span<const DType> all_dtypes();
/// Also takes NumPy's and PyTorch's spellings, such as "float32".
std::optional<DType> parse_dtype(std::string_view name);
std::vector<std::string_view> dtype_spellings();

/// Includes the fp8 types.
bool is_float(DType dtype);
bool is_fp8(DType dtype);
bool is_fnuz(DType dtype);
/// A float that is stored as a sign and a magnitude.
bool has_sign_bit(DType dtype);
/// Signed or unsigned; not bool.
bool is_integer(DType dtype);
bool is_signed_integer(DType dtype);
bool is_unsigned_integer(DType dtype);

/// The type that arithmetic on `dtype` runs in: f32 for narrower floats, otherwise `dtype`.
DType compute_type(DType dtype);

/// The range of an integer type or bool.
std::int64_t smallest_integer(DType dtype);
std::uint64_t largest_integer(DType dtype);

}  // namespace kw
