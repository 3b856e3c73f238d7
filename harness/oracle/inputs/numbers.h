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
        flip_(is_float(dtype) || is_signed_integer(dtype) ? sign_ : 0),
        negative_(is_float(dtype) ? sign_ : 0) {}

  Bits operator()(Bits bits) const {
    return (bits & negative_) != 0 ? sign_ - (bits ^ sign_) : bits ^ flip_;
  }

 private:
  Bits sign_;
  Bits flip_;
  Bits negative_;
};

inline std::uint64_t ordinal_of(Scalar value) {
  return OrdinalMap<std::uint64_t>(value.dtype)(value.bits);
}
Scalar scalar_at(DType dtype, std::uint64_t ordinal);

}  // namespace kw
