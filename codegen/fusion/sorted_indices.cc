// Two sorts, written as graphs. Few keys are sorted in the fewest launches: short runs by counting
// the smaller keys, and then many runs at a time by searching each for the others' keys. Many keys
// are sorted with the least work, by a stable pass for each digit of the index. A pass tallies the
// keys by digit and run, and a scan of those counts says where each such set ends.
#include "codegen/fusion/sorted_indices.h"

#include <algorithm>
#include <vector>

#include "support/arithmetic.h"

namespace kw {
namespace {

/// The runs of a sort by merging: how long they start, and how many become one in each round.
struct Merging {
  explicit Merging(std::int64_t count) {
    constexpr std::int64_t kMostFan = 16;
    constexpr std::int64_t kLongestRun = 1024;
    while (ceil_div(count, runs) > kLongestRun) {
      runs *= fans.emplace_back(std::min(kMostFan, ceil_div(count, runs * kLongestRun)));
    }
    run = round_up(ceil_div(count, runs), 4);
  }

  std::int64_t runs = 1;
  std::int64_t run = 0;
  std::vector<std::int64_t> fans;
};

/// A key is compared with all of its run, and each run has a count for each digit.
std::int64_t run_for_digits(int bits) { return std::max(1 << bits, 64) / 2; }

/// Along the third axis. Floats count in fewer instructions than 64-bit integers.
Formula count_true(const Formula& conditions) { return conditions.cast(DType::f32).sum(2); }

/// How many of the `length` ascending keys from `first` on are less than `sought`.
Formula count_smaller(const Formula& keys, const Formula& first, std::int64_t length,
                      const Formula& sought) {
  Formula count = sought.number(0);
  for (std::int64_t step = floor_pow2(length); step > 0; step /= 2) {
    const Formula more = count + step;
    const Formula is_smaller = (keys.take(first + more + -1) < sought) & (more < length + 1);
    count = is_smaller.selects(more, count);
  }
  return count;
}

}  // namespace

SortedIndices::SortedIndices(const Formula& indices, const Extent& length) : keys_(indices) {
  constexpr std::int64_t kKeysForEachPass = 1 << 15;
  constexpr std::int64_t kWidestDigit = 8;
  const std::int64_t count = indices.shape()[0].most();
  const std::int64_t place_bits = ceil_log2(length.most() + 1);
  const std::int64_t passes = ceil_div(place_bits, kWidestDigit);
  const auto digit_bits = static_cast<int>(ceil_div(place_bits, passes));
  const bool merges = count <= kKeysForEachPass * passes;
  const Merging merging(count);
  size_ = merges ? merging.run * merging.runs : round_up(count, run_for_digits(digit_bits));
  bits_ = static_cast<int>(ceil_log2(size_));
  const std::int64_t key_bits = ceil_log2(length.most() + 2) + bits_;
  if (key_bits > 62) {
    indices.builder().fail("a scatter's count of indices times its axis's length is over 2^60");
  }
  const DType dtype = key_bits < 31 ? DType::i32 : DType::i64;

  const Formula wide = indices.cast(DType::u64);
  const Formula places = (wide < length)
                             .selects(wide, wide.number(length))
                             .cast(dtype)
                             .padded(size_, Scalar::from_int(dtype, length.most()));
  keys_ = (first_key_of(places) + places.iota({size_}, 0)).in_memory("keys");
  if (merges) {
    merge_runs(merging.run, merging.fans);
  } else {
    for (int low = 0; low < place_bits; low += digit_bits) sort_by_digit(low, digit_bits);
  }
}

Formula SortedIndices::start_of(const Formula& place) const {
  return count_smaller(keys_, place.number(0), size_, first_key_of(place));
}

void SortedIndices::merge_runs(std::int64_t run, std::span<const std::int64_t> fans) {
  // `ranks` has a row for each new run.
  const auto move_within_runs = [&](const Formula& ranks) {
    move_to(ranks.cast(keys_.dtype()) + keys_.iota({size_ / run, 1}, 0) * run);
  };
  std::int64_t runs = size_ / run;
  move_within_runs(count_true(keys_.reshape({runs, 1, run}) < keys_.reshape({runs, run, 1})));
  for (const std::int64_t fan : fans) {
    runs /= fan;
    const Formula starts = keys_.iota({runs * fan}, 0).reshape({runs, 1, fan}) * run;
    const Formula sought = keys_.reshape({runs, fan * run, 1});
    const Formula ranks = count_smaller(keys_, starts, run, sought).sum(2);
    run *= fan;
    move_within_runs(ranks);
  }
}

void SortedIndices::sort_by_digit(int low, int bits) {
  const std::int64_t run = run_for_digits(bits);
  const std::int64_t runs = size_ / run;
  const DType dtype = size_ < 1 << 29 ? DType::i32 : DType::i64;
  const Formula digits =
      ((keys_ >> (bits_ + low)) & keys_.number((1 << bits) - 1)).cast(dtype).reshape({runs, run});
  const Formula sets = digits * runs + digits.iota({runs, 1}, 0);
  const Formula zeros = digits.cast(DType::u32).filled({runs << bits}, 0);
  const Formula ends = zeros.tally(sets.reshape({size_}), zeros.filled({size_}, 1))
                           .apply("cumulative_sum", {}, {{"axis", std::int64_t{0}}})
                           .cast(dtype)
                           .in_memory("digit_ends");

  // A key comes before the end of its set by as many as are left of that set, from it on.
  const Formula tags = (digits * run + digits.iota({run}, 0)).cast(DType::f32).in_memory("tags");
  const Formula others = tags.reshape({runs, 1, run});
  const Formula limits = ((digits + 1) * run).cast(DType::f32).reshape({runs, run, 1});
  const Formula is_left =
      others.apply("greater_equal", {tags.reshape({runs, run, 1})}) & (others < limits);
  move_to(ends.take(sets) - count_true(is_left).cast(dtype));
}

void SortedIndices::move_to(const Formula& positions) {
  keys_ = keys_.filled({size_}, 0).put(positions.reshape({size_}), keys_);
  keys_.builder().set_name(keys_.id(), "sorted_keys");
}

}  // namespace kw
