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

// The loops below are small and free of branches, so that they vectorise.

template <class T>
T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T size_at(Intervals<T> range, std::size_t i) {
  const T low = std::abs(range.low[i]);
  const T high = std::abs(range.high[i]);
  return low < high ? high : low;
}

/// Results such as exp(-inf), exp(0), log(1) and sin(0), which are 0 or 1 by definition.
template <class T>
void mark_true_values(Intervals<T> x, Intervals<T> result, std::size_t count, Marks& exact) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const T size = size_at(x, i);
    const int special = (x.low[i] == x.high[i]) & ((size == 1) | (size > Limits<T>::max()));
    const int zero = (result.low[i] == 0) & ((size == 0) | special);
    exact[i] |= (result.low[i] == result.high[i]) & (zero | ((result.low[i] == 1) & (size == 0)));
  }
}

/// Products of multiples of 1 / `grid` that need no rounding.
template <class T>
void mark_exact_products(T grid, Intervals<T> x, Intervals<T> y, Intervals<T> result,
                         std::size_t count, Marks& exact) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const int whole_x = static_cast<int>(is_whole(x.low[i] * grid)) & (x.low[i] == x.high[i]);
    const int whole_y = static_cast<int>(is_whole(y.low[i] * grid)) & (y.low[i] == y.high[i]);
    exact[i] |= whole_x & whole_y & (std::abs(result.low[i]) * grid * grid < kLargestWhole<T>);
  }
}

/// Moves each of `ends` outwards: down if `side` is 1, and up if it is -1.
template <class T>
void move_ends(const Slack& slack, Intervals<T> x, Intervals<T> y, const Marks& exact, T side,
               T* ends, std::size_t count) {
  constexpr T kMax = Limits<T>::max();
  const auto relative = static_cast<T>(slack.relative);
  const auto relative_per_x = static_cast<T>(slack.relative_per_x);
  const auto relative_per_y = static_cast<T>(slack.relative_per_y);
  const auto absolute = static_cast<T>(slack.underflow + slack.absolute);
  const auto absolute_per_x = static_cast<T>(slack.absolute_per_x);
  const auto per_operands = static_cast<T>(slack.per_operands);
  const auto largest_operand = static_cast<T>(std::min<double>(slack.largest_operand, kMax));
  const T ceiling = slack.may_stay_finite ? kMax : Limits<T>::infinity();
  const T floor = slack.keeps_sign() ? 0 : -Limits<T>::infinity();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const T x_size = size_at(x, i);
    const T y_size = size_at(y, i);
    const T x_capped = smaller(x_size, kLargestWhole<T>);
    const T start = side * ends[i];
    const T end = ((x_size <= kMax) & (y_size <= kMax) & (start > ceiling)) ? ceiling : start;
    const T error =
        smaller(std::abs(end), kMax) * (relative + relative_per_x * x_capped +
                                        relative_per_y * smaller(y_size, kLargestWhole<T>)) +
        absolute + absolute_per_x * x_capped + per_operands * smaller(x_size, largest_operand) +
        per_operands * smaller(y_size, largest_operand);
    const T moved = end - smaller(error, kMax);
    const T kept = ((std::copysign(T{1}, end) > 0) & (moved < floor)) ? floor : moved;
    ends[i] = side * (exact[i] != 0 ? start : kept);
  }
}

template <class T>
void add_slack(const Slack& slack, Intervals<T> x, Intervals<T> y, Intervals<T> result,
               std::size_t count) {
  Marks exact{};
  if (slack.keeps_sign()) mark_true_values(x, result, count, exact);
  if (slack.contraction) {
    for (const T grid : {1, kFinestGrid}) mark_exact_products(grid, x, y, result, count, exact);
  }
  move_ends(slack, x, y, exact, T{1}, result.low, count);
  move_ends(slack, x, y, exact, T{-1}, result.high, count);
  for (std::size_t i = 0; std::isfinite(slack.open_beyond) && i < count; ++i) {
    if (std::max(size_at(x, i), size_at(y, i)) > slack.open_beyond && !result[i].is_nan()) {
      result.set(i, Interval<T>::anything(result.value[i]));
    }
  }
}

/// Opens the range of each result whose operand may be a NaN.
void admit_any_nan_bits(const Elementwise& op, const Tile& operand, std::size_t count,
                        const Tile& result) {
  visit_lane(op.lanes[0], [&]<class From>(From) {
    visit_lane(lane_of(op.dtype), [&]<class T>(T) {
      for (std::size_t i = 0; i < count; ++i) {
        if (!std::isnan(operand.as<From>().high[i])) continue;
        result.as<T>().set(i, whole_range(result.as<T>().value[i], op.dtype));
      }
    });
  });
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
  if (op.slack.reads_nan_bits) admit_any_nan_bits(op, operands[0], count, tile);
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
