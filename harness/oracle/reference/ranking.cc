// The k largest terms of a row, where each term is known only to lie in a range.
//
// A term surely comes before another if its lower end beats the other's upper end, and may do so if
// its upper end beats the other's lower end. Counting both gives the best and the worst rank that
// it can have. Only the contenders need counting: those that can beat the k-th largest lower end.
#include "harness/oracle/reference/ranking.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace kw::reference {
namespace {

template <class T>
class Ranking {
 public:
  Ranking(Intervals<T> row, std::int64_t length, std::int64_t k, bool any_ties)
      : row_(row), any_ties_(any_ties) {
    // A heap with the least of the k largest on top.
    std::vector<Standing> best;
    for (std::int64_t i = 0; i < length; ++i) {
      if (std::ssize(best) == k) {
        if (least(i) <= best.front()) continue;
        std::ranges::pop_heap(best, std::greater());
        best.pop_back();
      }
      best.push_back(least(i));
      std::ranges::push_heap(best, std::greater());
    }
    for (std::int64_t i = 0; i < length; ++i) {
      if (most(i) < best.front()) continue;
      contenders_.push_back(i);
      lows_.push_back(least(i));
      highs_.push_back(most(i));
    }
    std::ranges::sort(lows_, std::greater());
    std::ranges::sort(highs_, std::greater());
    k_ = k;
  }

  /// In the order of their positions.
  const std::vector<std::int64_t>& contenders() const { return contenders_; }

  /// The positions of the k largest of one of the row's arrays.
  std::vector<std::int64_t> order_by(const T* array) const {
    std::vector<std::int64_t> order = contenders_;
    std::ranges::partial_sort(order, order.begin() + k_, std::greater(),
                              [&](std::int64_t i) { return Standing{key_of(array[i]), -i}; });
    order.resize(k_);
    return order;
  }

  std::vector<Interval<T>> values() const {
    const std::vector<std::int64_t> middle = order_by(row_.value);
    const std::vector<std::int64_t> lows = row_.exact() ? middle : order_by(row_.low);
    const std::vector<std::int64_t> highs = row_.exact() ? middle : order_by(row_.high);
    std::vector<Interval<T>> values;
    for (std::int64_t rank = 0; rank < k_; ++rank) {
      Interval<T> value{row_.value[middle[rank]], row_.low[lows[rank]], row_.high[highs[rank]]};
      if (value.is_anything()) value = Interval<T>::anything(value.value);
      values.push_back(with_either_zero(value));
    }
    return values;
  }

  /// The ranks below k that the term can have, as a half-open range.
  std::pair<std::int64_t, std::int64_t> ranks_of(std::int64_t i) const {
    const auto best = std::ranges::lower_bound(lows_, most(i), std::greater()) - lows_.begin();
    const auto end = std::ranges::upper_bound(highs_, least(i), std::greater()) - highs_.begin();
    return {std::min<std::int64_t>(best, k_), std::min<std::int64_t>(end, k_)};
  }

 private:
  using Key = decltype(order_key(T{}));
  /// The value, and then what decides between equals.
  using Standing = std::pair<Key, std::int64_t>;

  /// NaN is the largest, and the zeros are equal.
  static Key key_of(T value) {
    return std::isnan(value) ? Limits<Key>::max() : order_key(static_cast<T>(value + T{0}));
  }
  Standing least(std::int64_t i) const { return {key_of(row_.low[i]), any_ties_ ? 0 : -i}; }
  Standing most(std::int64_t i) const { return {key_of(row_.high[i]), any_ties_ ? 1 : -i}; }

  Intervals<T> row_;
  std::int64_t k_ = 0;
  bool any_ties_;
  std::vector<std::int64_t> contenders_;
  /// The contenders' ends, largest first.
  std::vector<Standing> lows_;
  std::vector<Standing> highs_;
};

/// Calls `visit(the row's terms, its ranking, the row's number)` on every core.
template <class Visit>
void for_each_ranking(const Dense& terms, std::int64_t results, bool any_ties, Visit visit) {
  const std::int64_t length = terms.type.shape.back();
  const std::int64_t rows = element_count(terms.type.shape) / length;
  visit_lane(lane_of(terms.type.dtype), [&]<class T>(T) {
#pragma omp parallel for if (rows * length >= kWorthThreads)
    for (std::int64_t row = 0; row < rows; ++row) {
      const Intervals<T> line = terms.tile.as<T>().from(row * length);
      visit(line, Ranking<T>(line, length, results / rows, any_ties), row);
    }
  });
}

}  // namespace

void top_values(const Dense& terms, const Dense& out) {
  const std::int64_t k = out.type.shape.back();
  for_each_ranking(terms, element_count(out.type.shape), false,
                   [&]<class T>(Intervals<T>, const Ranking<T>& ranking, std::int64_t row) {
                     std::int64_t at = row * k;
                     for (const Interval<T>& value : ranking.values())
                       out.tile.as<T>().set(at++, value);
                   });
}

void top_indices(const Dense& terms, bool any_ties, const Dense& out) {
  const std::int64_t k = out.type.shape.back();
  const auto find_ranges = [&]<class T>(Intervals<T> line, const Ranking<T>& ranking,
                                        std::int64_t row) {
    const Intervals<std::int64_t> indices = out.tile.as<std::int64_t>().from(row * k);
    std::ranges::copy(ranking.order_by(line.value), indices.value);
    std::fill_n(indices.low, k, Limits<std::int64_t>::max());
    std::fill_n(indices.high, k, 0);
    // Of neighbours with the same ranks only the first and the last count, and a row of equal
    // terms has little else.
    const std::vector<std::int64_t>& contenders = ranking.contenders();
    std::vector<std::pair<std::int64_t, std::int64_t>> ranks;
    ranks.reserve(contenders.size());
    for (const std::int64_t i : contenders) ranks.push_back(ranking.ranks_of(i));
    for (std::size_t c = 0; c < ranks.size(); ++c) {
      if (c > 0 && c + 1 < ranks.size() && ranks[c - 1] == ranks[c] && ranks[c] == ranks[c + 1])
        continue;
      for (std::int64_t rank = ranks[c].first; rank < ranks[c].second; ++rank) {
        indices.low[rank] = std::min(indices.low[rank], contenders[c]);
        indices.high[rank] = contenders[c];
      }
    }
  };
  for_each_ranking(terms, element_count(out.type.shape), any_ties, find_ranges);
}

std::vector<RankVerdict> judge_top_indices(const Dense& terms, bool any_ties,
                                           std::span<const std::int64_t> got) {
  const std::int64_t length = terms.type.shape.back();
  std::vector<RankVerdict> verdicts(got.size());
  const auto judge = [&]<class T>(Intervals<T>, const Ranking<T>& ranking, std::int64_t row) {
    const std::vector<Interval<T>> values = ranking.values();
    std::set<std::int64_t> seen;
    for (std::int64_t rank = 0; rank < std::ssize(values); ++rank) {
      const std::int64_t at = row * std::ssize(values) + rank;
      const auto [best, end] = got[at] >= 0 && got[at] < length && seen.insert(got[at]).second
                                   ? ranking.ranks_of(got[at])
                                   : std::pair<std::int64_t, std::int64_t>();
      const Interval<T>& value = values[rank];
      const bool is_sharp = value.is_nan() || value.low == value.high ||
                            static_cast<double>(value.high) - static_cast<double>(value.low) <
                                kDecisiveShare * std::abs(static_cast<double>(value.value));
      verdicts[at] = rank < best || rank >= end ? RankVerdict::wrong
                     : is_sharp                 ? RankVerdict::right
                                                : RankVerdict::undecided;
    }
  };
  for_each_ranking(terms, std::ssize(got), any_ties, judge);
  return verdicts;
}

}  // namespace kw::reference
