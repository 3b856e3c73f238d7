#pragma once

#include <cstdint>
#include <vector>

#include "harness/oracle/inputs/recipe.h"

namespace kw {

/// Draws the same numbers on every machine. Compilers evaluate a call's arguments in different
/// orders, so at most one of them may throw the dice.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(derive_seed(seed_, throws_++) % end);
  }
  bool one_in(int n) { return below(n) == 0; }
  template <class T>
  T pick(const std::vector<T>& items) {
    return items[below(std::ssize(items))];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t throws_ = 0;
};

}  // namespace kw
