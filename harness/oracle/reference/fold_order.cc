// The reductions that only compare their terms, and so add no error of their own.
#include <algorithm>

#include "harness/oracle/reference/accumulators.h"
#include "support/check.h"

namespace kw::reference {
namespace {

/// Whether `a` wins against `b` outright. NaN wins against every number.
template <bool largest, class T>
bool beats(T a, T b) {
  return std::isnan(a) ? !std::isnan(b) : largest ? a > b : a < b;
}

/// The best term so far, and the least and the most that a kernel's best can be worth.
template <class T, bool largest>
struct Contest {
  T value;
  T weakest;
  T strongest;

  static Contest of(const Interval<T>& term) {
    if (largest) return {term.value, term.low, term.high};
    if (term.is_anything()) return {term.value, Limits<T>::infinity(), term.high};
    return {term.value, term.high, term.low};
  }

  void merge(const Contest& other) {
    if (beats<largest>(other.value, value)) value = other.value;
    if (beats<largest>(other.weakest, weakest)) weakest = other.weakest;
    if (beats<largest>(other.strongest, strongest)) strongest = other.strongest;
  }
};

/// Gives the best term's index if `wants_index`, else the term.
template <class T, bool largest, bool wants_index>
class Extreme {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t first) {
    if (!terms.exact()) {
      for (std::int64_t i = 0; i < count; ++i) {
        include(Contest<T, largest>::of(terms[i]), Interval<std::int64_t>::exactly(first + i),
                first + i);
      }
      return;
    }
    std::int64_t best = 0;
    T best_value = terms.value[0];
    for (std::int64_t i = 1; i < count; ++i) {
      if (beats<largest>(terms.value[i], best_value)) [[unlikely]] {
        best = i;
        best_value = terms.value[i];
      }
    }
    std::int64_t last = count - 1;
    while (wants_index && beats<largest>(best_value, terms.value[last])) --last;
    include(Contest<T, largest>::of(terms[best]), Interval<std::int64_t>::exactly(first + best),
            first + last);
  }

  void merge(const Extreme& later) { include(later.best_, later.index_, later.last_tie_); }

  auto finish(const FoldModel& model) const {
    if constexpr (wants_index) {
      return Interval<std::int64_t>{index_.value, index_.low,
                                    model.any_ties ? last_tie_ : index_.high};
    } else {
      if (std::isnan(best_.weakest)) return Interval<T>::nan();
      if (std::isnan(best_.strongest)) return Interval<T>::anything(best_.value);
      return Interval<T>{best_.value, largest ? best_.weakest : best_.strongest,
                         largest ? best_.strongest : best_.weakest};
    }
  }

 private:
  void include(const Contest<T, largest>& later, const Interval<std::int64_t>& index,
               std::int64_t last_tie) {
    if (index_.value < 0 || !beats<largest>(best_.weakest, later.strongest)) last_tie_ = last_tie;
    if (index_.value < 0 || beats<largest>(later.weakest, best_.strongest)) {
      best_ = later;
      index_ = index;
    } else if (beats<largest>(later.strongest, best_.weakest)) {
      if (beats<largest>(later.value, best_.value)) index_.value = index.value;
      index_.high = index.high;
      best_.merge(later);
    }
  }

  Contest<T, largest> best_ = {};
  /// From the first term that can win to the last.
  Interval<std::int64_t> index_ = Interval<std::int64_t>::exactly(-1);
  /// The last term that can equal the best.
  std::int64_t last_tie_ = -1;
};

/// `any` looks for a true term and `all` for a false one.
template <class T, bool sought>
class Search {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t) {
    for (std::int64_t i = 0; i < count; ++i) {
      const Interval<T> term = terms[i];
      const bool can_be_true = term.low != 0 || term.high != 0;
      const bool can_be_false = term.is_anything() || (term.low <= 0 && !(term.high < T{0}));
      found_ = found_ || (term.value != 0) == sought;
      possibly_ = possibly_ || (sought ? can_be_true : can_be_false);
      surely_ = surely_ || !(sought ? can_be_false : can_be_true);
    }
  }

  void merge(const Search& later) {
    found_ = found_ || later.found_;
    possibly_ = possibly_ || later.possibly_;
    surely_ = surely_ || later.surely_;
  }

  Interval<std::int64_t> finish(const FoldModel&) const {
    if (sought) return {found_, surely_, possibly_};
    return {!found_, !possibly_, !surely_};
  }

 private:
  bool found_ = false;
  bool possibly_ = false;
  bool surely_ = false;
};

}  // namespace

AccumulatorFactory order_accumulators(Fold fold, Lane lane) {
  return visit_lane(lane, [&]<class T>(T) -> AccumulatorFactory {
    switch (fold) {
      case Fold::max:
        return AccumulatorsOf<T, Extreme<T, true, false>>::make;
      case Fold::min:
        return AccumulatorsOf<T, Extreme<T, false, false>>::make;
      case Fold::argmax:
        return AccumulatorsOf<T, Extreme<T, true, true>>::make;
      case Fold::argmin:
        return AccumulatorsOf<T, Extreme<T, false, true>>::make;
      case Fold::all:
        return AccumulatorsOf<T, Search<T, false>>::make;
      case Fold::any:
        return AccumulatorsOf<T, Search<T, true>>::make;
      default:
        internal_error("this reduction does more than compare its terms");
    }
  });
}

}  // namespace kw::reference
