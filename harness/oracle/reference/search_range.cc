#include <algorithm>
#include <cstring>

#include "harness/oracle/reference/elementwise.h"

namespace kw::reference {
namespace {

constexpr std::size_t kMaxPoints = 6;
constexpr std::size_t kMaxCombinations = kMaxPoints * kMaxPoints * kMaxPoints;

/// The values of one operand to try, each as the bytes of its lane.
struct Points {
  std::array<std::uint64_t, kMaxPoints> bytes = {};
  std::size_t count = 0;
  /// False if the op's extremes can lie elsewhere.
  bool suffice = true;
  /// They suffice only if no result wraps.
  bool assume_no_wrap = false;

  template <class T>
  void add(T value) {
    std::memcpy(&bytes[count++], &value, sizeof(T));
  }
};

/// The products of integers up to this size cannot wrap in 64 bits unseen.
template <class T>
bool is_small(T value) {
  return std::abs(static_cast<double>(value)) < 0x1p31;
}

template <class T>
Points points_of(const Elementwise& op, const OperandTiles& operands, int position, std::size_t i) {
  const Interval<T> range = operands[position].as<T>()[i];
  Points points;
  points.add(range.low);
  if (range.is_nan() || order_key(range.low) == order_key(range.high)) return points;
  points.add(range.high);
  if constexpr (std::is_floating_point_v<T>) {
    if (range.is_anything()) points.add(Limits<T>::infinity());
    if (range.is_anything() || range.spans_zero()) {
      points.add(-T{0});
      points.add(T{0});
    }
    if (op.trend == Trend::power) {
      // 1 to any power is 1, and a negative base has powers only at whole exponents.
      if (position == 0 && range.low < 1 && 1 < range.high) points.add(T{1});
      points.suffice =
          position == 0 || range.low == range.high || !std::signbit(operands[0].as<T>().low[i]);
    }
  } else {
    if (static_cast<std::uint64_t>(range.high) - range.low < kMaxPoints) {
      for (T between = range.low + 1; between < range.high; ++between) points.add(between);
      return points;
    }
    if (range.spans_zero()) points.add(T{0});
    points.suffice = op.trend == Trend::monotone || op.trend == Trend::equality;
    points.assume_no_wrap = is_integer(op.dtype);
  }
  if (op.trend == Trend::equality) {
    const T meeting = operands[1 - position].as<T>().low[i];
    if (range.low < meeting && meeting < range.high) points.add(meeting);
  }
  return points;
}

template <class T>
Interval<T> hull(T value, const T* results, std::size_t count) {
  Interval<T> range{value, results[0], results[0]};
  std::size_t nans = 0;
  for (std::size_t k = 0; k < count; ++k) {
    nans += std::isnan(results[k]) ? 1 : 0;
    range.low = lower(range.low, results[k]);
    range.high = higher(range.high, results[k]);
  }
  if (nans == 0) return range;
  return nans == count ? Interval<T>::nan() : Interval<T>::anything(value);
}

bool has_small_operands(const Elementwise& op, const OperandTiles& operands, std::size_t i) {
  bool small = true;
  for (int k = 0; k < op.operand_count; ++k) {
    visit_lane(op.lanes[k], [&]<class T>(T) {
      small =
          small && is_small(operands[k].as<T>().low[i]) && is_small(operands[k].as<T>().high[i]);
    });
  }
  return small;
}

}  // namespace

void search_range(const Elementwise& op, const OperandTiles& operands, std::size_t i,
                  const Tile& result) {
  std::array<Points, kMaxOperands> points;
  std::size_t count = 1;
  for (int k = 0; k < op.operand_count; ++k) {
    points[k] =
        visit_lane(op.lanes[k], [&]<class T>(T) { return points_of<T>(op, operands, k, i); });
    if (k == 0 || !op.twin_operands) count *= points[k].count;
  }

  alignas(8) std::byte arguments[kMaxOperands][kMaxCombinations * 8];
  std::size_t repeat = 1;
  for (int k = 0; k < op.operand_count; ++k) {
    const std::size_t size = lane_size(op.lanes[k]);
    for (std::size_t n = 0; n < count; ++n) {
      std::memcpy(&arguments[k][n * size], &points[k].bytes[n / repeat % points[k].count], size);
    }
    if (!op.twin_operands) repeat *= points[k].count;
  }
  const void* const arrays[] = {arguments[0], arguments[1], arguments[2]};

  visit_lane(lane_of(op.dtype), [&]<class T>(T) {
    std::array<T, kMaxCombinations> results;
    op.function(arrays, results.data(), count, op.dtype);
    const Interval<T> whole = whole_range(result.as<T>().value[i], op.dtype);
    bool known = std::ranges::all_of(points, &Points::suffice);
    if (std::ranges::any_of(points, &Points::assume_no_wrap)) {
      const Interval<T> unwrapped = hull(whole.value, results.data(), count);
      known = known && has_small_operands(op, operands, i) && unwrapped.low >= whole.low &&
              unwrapped.high <= whole.high && static_cast<double>(unwrapped.high) < 0x1p63;
    }
    if (!is_float(op.dtype)) narrow_array(results.data(), count, op.dtype);
    result.as<T>().set(i, known ? hull(whole.value, results.data(), count) : whole);
  });
}

}  // namespace kw::reference
