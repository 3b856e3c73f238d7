#include "codegen/fusion/sorted_indices.h"

#include <algorithm>
#include <vector>

#include "support/arithmetic.h"

namespace kw {
namespace {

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
  constexpr std::int64_t kFewKeys = 1 << 15;
  const std::int64_t count = indices.shape()[0].most();
  // Few keys are sorted in the fewest launches, and many with the least work.
  const std::int64_t most_fan = count <= kFewKeys ? 16 : 4;
  const std::int64_t longest_run = count <= kFewKeys ? 1024 : 128;
  std::vector<std::int64_t> fans;
  std::int64_t runs = 1;
  while (ceil_div(count, runs) > longest_run) {
    runs *= fans.emplace_back(std::min(most_fan, ceil_div(count, runs * longest_run)));
  }
  std::int64_t run = round_up(ceil_div(count, runs), 4);
  size_ = run * runs;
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

  // Floats count in fewer instructions than 64-bit integers.
  const Formula smaller = keys_.reshape({runs, 1, run}) < keys_.reshape({runs, run, 1});
  move_to(smaller.cast(DType::f32).sum(2).cast(dtype), run);
  for (const std::int64_t fan : fans) {
    runs /= fan;
    const Formula starts = keys_.iota({runs * fan}, 0).reshape({runs, 1, fan}) * run;
    const Formula sought = keys_.reshape({runs, fan * run, 1});
    move_to(count_smaller(keys_, starts, run, sought).sum(2).cast(dtype), fan * run);
    run *= fan;
  }
}

Formula SortedIndices::start_of(const Formula& place) const {
  return count_smaller(keys_, place.number(0), size_, first_key_of(place));
}

void SortedIndices::move_to(const Formula& ranks, std::int64_t run) {
  const Formula places = (ranks + ranks.iota({size_ / run, 1}, 0) * run).reshape({size_});
  keys_ = keys_.filled({size_}, 0).put(places, keys_);
  keys_.builder().set_name(keys_.id(), "sorted_keys");
}

}  // namespace kw
