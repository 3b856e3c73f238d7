#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "harness/oracle/reference/error_model.h"
#include "harness/oracle/reference/tile_reader.h"

namespace kw::reference {

/// The running states of a reduction for some consecutive results.
class Accumulators {
 public:
  virtual ~Accumulators() = default;

  /// Adds a row of the tile to each state. Windows come in the order of their columns.
  virtual void add(const Tile& tile, const Window& window) = 0;
  /// `later` is of the same kind, for the same rows and the columns that follow.
  virtual void merge(const Accumulators& later) = 0;
  /// Writes the results in their lane, from element `first` of `out` on.
  virtual void finish(const FoldModel& model, const Tile& out, std::int64_t first) const = 0;
};

using AccumulatorFactory = std::unique_ptr<Accumulators> (*)(std::int64_t rows);

/// Each for the folds in its file. `lane` is the operand's.
AccumulatorFactory sum_accumulators(Lane lane);
AccumulatorFactory product_accumulators(Lane lane);
AccumulatorFactory variance_accumulators(Lane lane);
AccumulatorFactory logsumexp_accumulators(Lane lane);
AccumulatorFactory order_accumulators(Fold fold, Lane lane);
/// Whichever of those suits the fold.
AccumulatorFactory accumulators_for(Fold fold, Lane lane);

/// A State starts empty and has `add(Intervals<T>, count, index of the first)`, `merge(later)` and
/// `finish(model)`, which gives an Interval.
template <class T, class State>
class AccumulatorsOf final : public Accumulators {
 public:
  explicit AccumulatorsOf(std::int64_t rows) : states_(rows) {}

  static std::unique_ptr<Accumulators> make(std::int64_t rows) {
    return std::make_unique<AccumulatorsOf>(rows);
  }

  void add(const Tile& tile, const Window& window) override {
    for (std::int64_t row = 0; row < window.rows; ++row) {
      states_[row].add(tile.as<T>().from(row * window.columns), window.columns,
                       window.first_column);
    }
  }

  void merge(const Accumulators& later) override {
    const std::vector<State>& others = static_cast<const AccumulatorsOf&>(later).states_;
    for (std::size_t row = 0; row < states_.size(); ++row) states_[row].merge(others[row]);
  }

  void finish(const FoldModel& model, const Tile& out, std::int64_t first) const override {
    for (const State& state : states_) store(state.finish(model), out, first++);
  }

 private:
  template <class Result>
  static void store(Interval<Result> result, const Tile& out, std::int64_t index) {
    out.as<Result>().set(index, with_either_zero(result));
  }

  std::vector<State> states_;
};

/// The relative error that `roundings` roundings to T can add up to: at least (1 + u)^n - 1.
template <class T>
double growth(double roundings) {
  const double linear = roundings * kRoundoff<T>;
  return linear < 0.01 ? linear * (1 + linear) : std::expm1(linear);
}

}  // namespace kw::reference
