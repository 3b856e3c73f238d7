#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/attribute.h"
#include "kernwright/error.h"
#include "kernwright/extent.h"

// More arithmetic on extents, and the ways to get plain numbers from them.
namespace kw {

/// The answer differs between the values of a size. The generator then makes code for one value.
class Undecided : public InputError {
 public:
  explicit Undecided(const Extent& extent);
  /// The sizes that the answer rests on.
  std::vector<Size> sizes;
};

/// False where it cannot be shown for all sizes.
inline bool surely_at_most(const Extent& a, const Extent& b) { return (b - a).least() >= 0; }
inline bool surely_less(const Extent& a, const Extent& b) { return (b - a).least() > 0; }

Extent min_of(const Extent& a, const Extent& b);
Extent max_of(const Extent& a, const Extent& b);
Extent magnitude(const Extent& a);
/// For `a` that is not negative.
inline Extent ceil_quotient(const Extent& a, const Extent& b) { return (a + b - 1) / b; }
/// Python's `//`.
Extent floor_quotient(const Extent& a, const Extent& b);

/// `q` and `r` of `a = q * b + r`, by the long division of polynomials. `r` may be negative or
/// beyond `b`.
std::pair<Extent, Extent> divide_terms(const Extent& a, const Extent& b);

/// The largest number that is known to divide it; 0 for 0.
std::int64_t known_divisor(const Extent& extent);
inline bool is_multiple(const Extent& extent, std::int64_t of) {
  return (extent.is_fixed() ? extent.hint() : known_divisor(extent)) % of == 0;
}

/// A total order, for containers. It is by value where both are fixed.
std::strong_ordering key_order(const Extent& a, const Extent& b);

/// Appends those that it depends on, and that `sizes` lacks.
void collect_sizes(const Extent& extent, std::vector<Size>& sizes);
/// With each size replaced by its namesake among `sizes`, if it has one.
Extent substitute(const Extent& extent, std::span<const Size> sizes);
/// `values` has one for each of `sizes`, which are all that it depends on.
std::int64_t evaluate(const Extent& extent, std::span<const Size> sizes,
                      std::span<const std::int64_t> values);

/// A size that has just this value.
Size pinned(Size size, std::int64_t value);

inline Extents to_extents(const IntList& list) { return {list.begin(), list.end()}; }
IntList hints_of(const Extents& extents);
bool are_fixed(const Extents& extents);
Extent product_of(const Extents& extents);
Extents row_major_strides(const Extents& shape);
/// Such as "[tokens, 16]".
std::string format_extents(const Extents& extents);

}  // namespace kw
