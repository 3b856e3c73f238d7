#pragma once

#include <span>

#include "codegen/fusion/formula.h"

namespace kw {

/// Each index in the high bits of a key and its number in the low ones, in ascending order. One
/// that is out of range counts as the axis's length. There are keys for the most indices that sizes
/// allow, and those that are left over come last.
class SortedIndices {
 public:
  SortedIndices(const Formula& indices, const Extent& length);

  const Formula& keys() const { return keys_; }
  Formula place_of(const Formula& key) const { return key >> bits_; }
  Formula number_of(const Formula& key) const {
    return key & key.number((std::int64_t{1} << bits_) - 1);
  }
  /// Where the segment of a place starts.
  Formula start_of(const Formula& place) const;

 private:
  Formula first_key_of(const Formula& place) const { return place * (std::int64_t{1} << bits_); }
  void merge_runs(std::int64_t run, std::span<const std::int64_t> fans);
  /// By `bits` of the index, from bit `low` up.
  void sort_by_digit(int low, int bits);
  void move_to(const Formula& positions);

  Formula keys_;
  std::int64_t size_ = 0;
  int bits_ = 0;
};

}  // namespace kw
