#include "harness/oracle/reference/elementwise.h"

#include <algorithm>

namespace kw::reference {
namespace {

/// Nonzero for each element that needs search_range.
using Marks = std::array<std::int32_t, kTileElements>;

template <class T>
void include(Intervals<T> range, const T* corner, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) range.low[i] = lower(range.low[i], corner[i]);
  for (std::size_t i = 0; i < count; ++i) range.high[i] = higher(range.high[i], corner[i]);
}

/// Widens `result` to the op's value at each combination of the operands' ends.
void include_corners(const Elementwise& op, const OperandTiles& operands, std::size_t count,
                     const Tile& result) {
  unsigned inexact = 0;
  for (int k = 0; k < op.operand_count; ++k) inexact |= operands[k].exact() ? 0U : 1U << k;
  TileArray corner;
  for (unsigned highs = 0; highs <= inexact; ++highs) {
    if ((highs & ~inexact) != 0 || (op.twin_operands && highs != 0 && highs != inexact)) continue;
    std::array<const void*, kMaxOperands> ends{};
    for (int k = 0; k < op.operand_count; ++k) {
      ends[k] = (highs >> k & 1) != 0 ? operands[k].high : operands[k].low;
    }
    op.function(ends.data(), &corner, count, op.dtype);
    visit_lane(lane_of(op.dtype), [&]<class T>(T) {
      include(result.as<T>(), reinterpret_cast<const T*>(&corner), count);
    });
  }
}

template <class T>
void mark_operand(const Elementwise& op, int position, Intervals<T> operand, std::size_t count,
                  Marks& marks) {
  const bool ends_suffice = std::is_floating_point_v<T> && op.trend != Trend::equality &&
                            (op.trend != Trend::power || position == 0);
  if (!ends_suffice) {
    for (std::size_t i = 0; i < count; ++i) marks[i] |= operand.low[i] != operand.high[i];
    return;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const Interval<T> range{{}, operand.low[i], operand.high[i]};
    const bool unknown = range.is_anything();
    marks[i] |= (range.spans_zero() & (range.low < range.high)) | unknown;
  }
}

/// A NaN at some corners need not mean one at all of them.
template <class T>
void mark_nans(const Elementwise& op, const OperandTiles& operands, Intervals<T> result,
               std::size_t count, Marks& marks) {
  int found = 0;
  for (std::size_t i = 0; i < count; ++i) found |= std::isunordered(result.low[i], result.high[i]);
  for (std::size_t i = 0; found != 0 && i < count; ++i) {
    if (!std::isunordered(result.low[i], result.high[i])) continue;
    for (int k = 0; k < op.operand_count; ++k) {
      visit_lane(op.lanes[k], [&]<class U>(U) {
        marks[i] |= order_key(operands[k].as<U>().low[i]) != order_key(operands[k].as<U>().high[i]);
      });
    }
  }
}

void find_ranges(const Elementwise& op, const OperandTiles& operands, std::size_t count,
                 const Tile& result) {
  Marks marks;
  std::fill_n(marks.begin(), count, 0);
  for (int k = 0; k < op.operand_count; ++k) {
    if (operands[k].exact()) continue;
    visit_lane(op.lanes[k],
               [&]<class T>(T) { mark_operand(op, k, operands[k].as<T>(), count, marks); });
  }
  if (op.operand_lane() == Lane::f32 || op.operand_lane() == Lane::f64) {
    include_corners(op, operands, count, result);
    visit_lane(lane_of(op.dtype), [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>)
        mark_nans(op, operands, result.as<T>(), count, marks);
    });
  }
  int found = 0;
  for (std::size_t i = 0; i < count; ++i) found |= marks[i];
  for (std::size_t i = 0; found != 0 && i < count; ++i) {
    if (marks[i] != 0) search_range(op, operands, i, result);
  }
}

/// Between two points a distance w apart, a wave leaves the chord by at most w^2 / 8.
template <class T>
void include_crests(Intervals<T> x, Intervals<T> result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const T width = x.high[i] - x.low[i];
    if (!(width > 0) || !result[i].is_finite()) continue;
    result.low[i] = std::max<T>(result.low[i] - width * width / 8, -1);
    result.high[i] = std::min<T>(result.high[i] + width * width / 8, 1);
  }
}

template <class T>
void add_slack(const Slack& slack, Intervals<T> x, Intervals<T> y, Intervals<T> result,
               std::size_t count) {
  const auto relative = static_cast<T>(slack.relative);
  const auto relative_per_x = static_cast<T>(slack.relative_per_x);
  const auto underflow = static_cast<T>(slack.underflow);
  const auto absolute = static_cast<T>(slack.absolute);
  const auto absolute_per_x = static_cast<T>(slack.absolute_per_x);
  const bool contraction = slack.contraction;
  const auto per_operands = static_cast<T>(slack.per_operands);
  const bool may_stay_finite = slack.may_stay_finite;
  const bool keeps_sign = slack.absolute == 0 && slack.per_operands == 0;
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const T low = result.low[i];
    const T high = result.high[i];
    const T x_size = std::max(std::abs(x.low[i]), std::abs(x.high[i]));
    const T capped = x_size < kLargestWhole<T> ? x_size : kLargestWhole<T>;
    const T y_size = std::max(std::abs(y.low[i]), std::abs(y.high[i]));
    const bool x_finite = x_size <= Limits<T>::max();
    const bool y_finite = y_size <= Limits<T>::max();
    const bool stays_finite = may_stay_finite & x_finite & y_finite;
    const T of_operands = per_operands * (x_size < Limits<T>::max() ? x_size : Limits<T>::max()) +
                          per_operands * (y_size < Limits<T>::max() ? y_size : Limits<T>::max());
    const auto moved_down = [&](T end) {
      end = (stays_finite & (end > Limits<T>::max())) ? Limits<T>::max() : end;
      const T error = std::abs(end) * (relative + relative_per_x * capped) + underflow +
                      (absolute + absolute_per_x * capped) + of_operands;
      const T moved = std::abs(end) <= Limits<T>::max() ? end - error : end;
      const bool changes_sign = (order_key(end) >= 0) & (moved < 0);
      return (keeps_sign & changes_sign) ? T{0} : moved;
    };
    const bool exact_x = x.low[i] == x.high[i];
    // Such as exp(-inf), log(1) and sin(0), which are zero by definition and not by underflow.
    const bool true_zero =
        keeps_sign & (low == 0) & (high == 0) &
        ((x_size == 0) | (exact_x & ((x_size == 1) | (x_size > Limits<T>::max()))));
    const bool whole_x = exact_x & is_whole(x.low[i]);
    const bool whole_y = (y.low[i] == y.high[i]) & is_whole(y.low[i]);
    const bool fits = std::abs(low) < kLargestWhole<T>;
    const bool exact = true_zero | (contraction & whole_x & whole_y & fits);
    result.low[i] = exact ? low : moved_down(low);
    result.high[i] = exact ? high : -moved_down(-high);
  }
}

}  // namespace

Tile apply(const Elementwise& op, const OperandTiles& operands, std::size_t count,
           TileStorage& result) {
  const std::array<const void*, kMaxOperands> values{operands[0].value, operands[1].value,
                                                     operands[2].value};
  Tile tile = result.tile().only_values();
  op.function(values.data(), tile.value, count, op.dtype);
  // Wrapping is not monotone, so it comes before the search for extremes; rounding comes after.
  const bool floats = is_float(op.dtype);
  if (!floats) narrow_tile(tile, count, op.dtype);
  const bool exact_operands = std::ranges::all_of(operands, &Tile::exact);
  if (!exact_operands || op.slack.any()) tile = with_bounds(tile, result, count, lane_of(op.dtype));
  if (!exact_operands) find_ranges(op, operands, count, tile);
  visit_lane(lane_of(op.dtype), [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      const Intervals<T> first = operands[0].as<T>();
      if (op.trend == Trend::wave && !exact_operands) include_crests(first, tile.as<T>(), count);
      if (op.slack.has_error_terms()) {
        add_slack(op.slack, first, operands[op.operand_count - 1].as<T>(), tile.as<T>(), count);
      }
    }
  });
  if (op.slack.may_round_to) {
    allow_rounding(tile, count, *op.slack.may_round_to);
    narrow_array(tile.value, count, op.dtype);
  } else if (floats) {
    narrow_tile(tile, count, op.dtype);
  }
  return tile;
}

}  // namespace kw::reference
