#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kw {

/// Element types. The fp8 types are for storage and casts only.
enum class DType : std::uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64,
  f8e4m3,
  f8e5m2,
  /// AMD's, with one NaN in place of -0 and no infinity.
  f8e4m3fnuz,
  f8e5m2fnuz,
  /// A power of two, as the scales of MX formats are.
  f8e8m0,
};

/// The spelling in `.kw` files, such as "bf16" or "bool".
std::string_view to_string(DType dtype);

/// Bytes per element.
int size_of(DType dtype);

/// Extents, outermost first. Empty for rank 0.
using Shape = std::vector<std::int64_t>;

/// Throws InputError if the count does not fit in 63 bits.
std::int64_t element_count(const Shape& shape);

struct TensorType {
  DType dtype = DType::f32;
  Shape shape;

  bool operator==(const TensorType&) const = default;
};

/// The spelling in `.kw` files, such as "f32[4, 16]".
std::string to_string(const TensorType& type);

/// `strict` is IEEE arithmetic. `fast` allows contraction, flushing and approximate functions.
enum class MathMode : std::uint8_t { strict, fast };

/// What the operands of a `matmul` may be cut to, as tensor cores do.
enum class OperandPrecision : std::uint8_t { exact, tf32, f16, bf16 };

}  // namespace kw
