#pragma once

#include <cstdint>

#include "harness/oracle/reference/host_tensor.h"

namespace kw {

enum class Distribution : std::uint8_t {
  /// Floats: `center` plus `spread` times a bell curve of unit variance. Integers: every bit
  /// length equally often. Bool: true with probability `center`.
  random,
  /// Whole numbers of magnitude 1 to `spread`. None is zero, so each one shows in a sum.
  whole,
  /// From `center` to `center + spread`, evenly. For integers both ends are included.
  uniform,
};

enum class Sign : std::uint8_t {
  either,
  /// Only the upper half of the distribution.
  positive,
  /// The negative of that; unsigned integers stay positive.
  negative,
};

/// Keeps one element in `period`, scattered, and makes the rest zero. Over all phases each element
/// is kept exactly once, and tensors of one layout keep the same elements.
struct Mask {
  std::uint32_t period = 1;
  std::uint32_t phase = 0;
};

/// How to fill one tensor.
struct Recipe {
  Distribution distribution = Distribution::random;
  long double center = 0;
  long double spread = 1;
  Sign sign = Sign::either;
  /// Integers only.
  bool odd = false;
  Mask mask = {};
};

inline Recipe uniform_recipe(long double low, long double high) {
  return {.distribution = Distribution::uniform, .center = low, .spread = high - low};
}

/// Fills the whole storage, gaps included, on every core. The result depends only on the recipe
/// and the seed.
void fill_tensor(HostTensor& tensor, const Recipe& recipe, std::uint64_t seed);

/// A seed for the `index`th user of `seed`.
std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index);

}  // namespace kw
