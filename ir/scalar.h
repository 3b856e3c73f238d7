#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "kernwright/types.h"

namespace kw {

/// One value of a dtype, held as its storage bits, zero-extended.
struct Scalar {
  DType dtype = DType::f32;
  std::uint64_t bits = 0;

  /// Keeps a value that the dtype has, and converts any other as `cast` does, rounding once.
  static Scalar from_double(DType dtype, double value);
  static Scalar from_int(DType dtype, std::int64_t value);
  static Scalar from_unsigned(DType dtype, std::uint64_t value);

  /// Exact for every float type.
  double to_double() const;
  /// For integers and bool. Signed types are sign-extended.
  std::int64_t to_int() const;

  auto operator<=>(const Scalar&) const = default;
};

/// The shortest `.kw` literal that reads back as the same bits, in any locale.
std::string to_string(const Scalar& scalar);

}  // namespace kw
