#pragma once

#include <cstdint>

#include "ir/dtype.h"
#include "ir/scalar.h"

// Values of any dtype on one footing.
namespace kw {

/// Holds every value of every dtype exactly.
using AnyValue = long double;

AnyValue value_of(Scalar value);
/// The nearest value of the dtype. Only an infinity gives one.
Scalar nearest_scalar(DType dtype, AnyValue value);

/// Counts a dtype's values in ascending order. Both zeros are one, and NaNs lie at both ends.
template <class Bits>
class OrdinalMap {
 public:
  explicit OrdinalMap(DType dtype)
      : sign_(Bits{1} << (8 * size_of(dtype) - 1)),
        flip_(has_sign_bit(dtype) || is_signed_integer(dtype) ? sign_ : 0),
        negative_(has_sign_bit(dtype) ? sign_ : 0),
        minus_zero_(is_fnuz(dtype) ? 0 : sign_) {}

  Bits operator()(Bits bits) const {
    if ((bits & negative_) == 0) return bits ^ flip_;
    return bits == sign_ ? minus_zero_ : sign_ - (bits ^ sign_);
  }

 private:
  Bits sign_;
  Bits flip_;
  Bits negative_;
  /// The ordinal of the sign bit alone, which some types take for their NaN.
  Bits minus_zero_;
};

inline std::uint64_t ordinal_of(Scalar value) {
  return OrdinalMap<std::uint64_t>(value.dtype)(value.bits);
}
Scalar scalar_at(DType dtype, std::uint64_t ordinal);

}  // namespace kw
