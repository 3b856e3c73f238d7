#include "harness/correctness/fuzz/random_shapes.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "support/arithmetic.h"
#include "support/check.h"

namespace kw {
namespace {

constexpr std::size_t kHighestRank = 5;

bool is_prime(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return false;
  }
  return true;
}

std::int64_t random_extent(Dice& dice, std::int64_t most) {
  if (dice.one_in(60)) return 0;
  const std::int64_t power = std::int64_t{1} << dice.below(std::bit_width<std::uint64_t>(most));
  const std::int64_t small = dice.pick(IntList{1, 1, 2, 3, 5, 6, 7, 12, 24, 31, 48, 197});
  std::int64_t prime = std::min(power + dice.below(power), most);
  while (!is_prime(prime)) --prime;
  const IntList choices{power, power, power, power + 1, power - 1,   3 * power,
                        small, small, prime, most,      most / 8 * 8};
  return std::clamp<std::int64_t>(dice.pick(choices), 1, most);
}

IntList permutation(Dice& dice, std::size_t size) {
  IntList order(size);
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t i = 1; i < std::ssize(order); ++i)
    std::swap(order[i], order[dice.below(i + 1)]);
  return order;
}

Shape regrouped(Dice& dice, Shape shape) {
  for (auto changes = 1 + dice.below(2); changes > 0; --changes) {
    if (shape.empty()) shape.push_back(1);
    const auto at = shape.begin() + dice.below(std::ssize(shape));
    if (at != shape.begin() && (shape.size() >= kHighestRank || dice.one_in(2))) {
      at[-1] *= *at;
      shape.erase(at);
    } else if (shape.size() < kHighestRank) {
      const std::int64_t factor = std::gcd(*at, dice.pick(IntList{2, 3, 4, 12, 32, 35}));
      *at /= factor;
      shape.insert(at + dice.below(2), factor);
    }
  }
  return shape;
}

Shape widened(Dice& dice, Shape shape, std::int64_t room) {
  for (const std::int64_t extent : shape) room /= std::max<std::int64_t>(extent, 1);
  const std::int64_t extent = random_extent(dice, std::max<std::int64_t>(room, 1));
  if (const auto single = std::ranges::find(shape, 1); single != shape.end()) {
    *single = extent;
  } else if (shape.size() < kHighestRank) {
    shape.insert(shape.begin(), extent);
  }
  return shape;
}

Attributes random_slice(Dice& dice, const Shape& shape) {
  const std::int64_t axis = dice.below(std::ssize(shape));
  const std::int64_t step = dice.pick(IntList{1, 1, 2, 3, -1, -1, -2});
  const auto margin = [&] { return dice.one_in(2) ? 0 : dice.below(shape[axis] / 2 + 1) % 9; };
  const std::int64_t first = margin();
  const std::int64_t end = shape[axis] - margin();
  return {{"axis", axis},
          {"start", step > 0 ? first : -1 - first},
          {"stop", step > 0 ? end : -1 - end},
          {"step", step}};
}

Attributes random_windows(Dice& dice, const Shape& shape, std::int64_t most) {
  const std::int64_t axis = dice.below(std::ssize(shape));
  const std::int64_t step = dice.pick(IntList{1, 1, 2, 3, 4});
  const std::int64_t windows = element_count(shape) / shape[axis] * ceil_div(shape[axis], step);
  const std::int64_t room = std::max<std::int64_t>(most / windows, 1);
  const std::int64_t size = dice.pick(IntList{1, 2, 3, 3, 4, 7, 32});
  return {{"axis", axis}, {"size", std::min({size, room, shape[axis]})}, {"step", step}};
}

}  // namespace

Shape random_shape(Dice& dice, std::int64_t most) {
  Shape shape(dice.one_in(40) ? 0 : dice.pick(IntList{1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4}));
  for (const std::int64_t axis : permutation(dice, shape.size())) {
    shape[axis] = random_extent(dice, most);
    most /= std::max<std::int64_t>(shape[axis], 1);
  }
  return shape;
}

IntList random_strides(Dice& dice, const Shape& shape) {
  IntList order = permutation(dice, shape.size());
  if (dice.one_in(2)) std::ranges::sort(order, std::greater());
  IntList strides(shape.size());
  std::int64_t stride = dice.one_in(6) ? 2 : 1;
  for (const std::int64_t axis : order) {
    if (dice.one_in(8)) continue;
    strides[axis] = stride;
    stride = stride * shape[axis] + dice.pick(IntList{0, 0, 1, 4});
  }
  return strides;
}

IntList random_axes(Dice& dice, const Shape& shape) {
  if (shape.empty() || dice.one_in(50)) return {};
  // Reducing one element shows little, and tends to cancel, so such axes get drawn again.
  for (int tries = 1;; ++tries) {
    IntList axes = permutation(dice, shape.size());
    axes.resize(dice.one_in(2) ? 1 : 1 + dice.below(std::ssize(shape)));
    if (dice.one_in(3)) axes = {std::ssize(shape) - 1};
    const auto is_single = [&](std::int64_t axis) { return shape[axis] == 1; };
    if (tries == 3 || !std::ranges::all_of(axes, is_single)) return axes;
  }
}

Attributes random_view(Dice& dice, const OpDef& view, const Shape& shape, std::int64_t most) {
  if (view.code == OpCode::reshape) return {{"shape", regrouped(dice, shape)}};
  if (view.code == OpCode::transpose) return {{"axes", permutation(dice, shape.size())}};
  if (view.code == OpCode::broadcast_to) return {{"shape", widened(dice, shape, most)}};
  if (view.code == OpCode::windows) return random_windows(dice, shape, most);
  check(view.code == OpCode::slice, "the fuzzer knows every view");
  return random_slice(dice, shape);
}

}  // namespace kw
