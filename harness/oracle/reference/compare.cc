#include <algorithm>
#include <memory>

#include "harness/oracle/reference/evaluator.h"
#include "harness/oracle/reference/positions.h"
#include "harness/oracle/reference/reference.h"
#include "ops/expand.h"
#include "support/check.h"

namespace kw {
namespace reference {
namespace {

constexpr double kInfinity = Limits<double>::infinity();

/// Infinite if either is NaN.
template <class T>
double distance(T a, T b) {
  if (a == b) return 0;
  if constexpr (std::is_floating_point_v<T>) {
    return std::isunordered(a, b) ? kInfinity : std::abs(static_cast<double>(a) - b);
  } else {
    return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) - std::min(a, b));
  }
}

/// The element's bound if that is not already small beside its value, else 0.
template <class T>
double doubtful_bound(const Interval<T>& wanted) {
  if (wanted.low == wanted.high || wanted.is_nan()) return 0;
  const double bound =
      std::max(distance(wanted.value, wanted.low), distance(wanted.value, wanted.high));
  return bound < kDecisiveShare * std::abs(static_cast<double>(wanted.value)) ? 0 : bound;
}

/// How far a legal result can lie from the value, on the side where `got` is.
template <class T>
double allowance(const Interval<T>& wanted, T got) {
  if (wanted.is_nan()) return 0;
  return distance(wanted.value, got < wanted.value ? wanted.low : wanted.high);
}

struct TileSummary {
  /// Of the finite values.
  long double squares = 0;
  std::int64_t finite = 0;
  std::int64_t mismatches = 0;
  double worst_ratio = 0;
  double widest_doubt = 0;
};

/// Compares one output, whose lane is T. One pass summarises each tile; only tiles with something
/// to report are computed again, once the RMS is known.
template <class T>
class Comparison {
 public:
  Comparison(const TileProgram& wanted, const HostTensor& output, bool signed_zeros)
      : wanted_(&wanted),
        output_(&output),
        got_(view_of(output), every_axis(output.shape().size())),
        elements_(output.size()),
        signed_zeros_(signed_zeros),
        tiles_(ceil_div(elements_, kTileElements)) {}

  OutputComparison run() {
    wanted_->run(std::ssize(tiles_), [&](std::int64_t tile, const TileProgram::Evaluate& evaluate) {
      const Window window = flat_window(tile, elements_);
      TileStorage storage;
      tiles_[tile] = summarise(evaluate(window).as<T>(), got_.read(window, storage).as<T>().value,
                               window.size());
    });
    OutputComparison result{.elements = elements_};
    long double squares = 0;
    std::int64_t finite = 0;
    for (std::int64_t tile = 0; tile < std::ssize(tiles_); ++tile) {
      const TileSummary& summary = tiles_[tile];
      squares += summary.squares;
      finite += summary.finite;
      result.worst_ratio = std::max(result.worst_ratio, summary.worst_ratio);
      if (summary.mismatches > 0 &&
          result.first_mismatches.size() < OutputComparison::kListedMismatches) {
        list_mismatches(tile, result.first_mismatches);
      }
      result.mismatches += summary.mismatches;
    }
    const auto rms = static_cast<double>(std::sqrt(squares / std::max<std::int64_t>(finite, 1)));
    result.undecided = find_undecided(std::max(kDecisiveShare * rms, Limits<double>::denorm_min()));
    return result;
  }

 private:
  bool admits(const Interval<T>& wanted, T got) const {
    if (std::isnan(wanted.high)) return wanted.is_anything() || std::isnan(got);
    if (!signed_zeros_) return wanted.low <= got && got <= wanted.high;
    return order_key(wanted.low) <= order_key(got) && order_key(got) <= order_key(wanted.high);
  }

  TileSummary summarise(Intervals<T> wanted, const T* got, std::size_t count) const {
    TileSummary summary;
    using Square = std::conditional_t<std::is_same_v<T, double>, long double, double>;
    Square squares = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Interval<T> element = wanted[i];
      if (std::isfinite(element.value)) {
        squares += static_cast<Square>(element.value) * static_cast<Square>(element.value);
        ++summary.finite;
      }
      summary.widest_doubt = std::max(summary.widest_doubt, doubtful_bound(element));
      const bool legal = admits(element, got[i]);
      if (legal && (got[i] == element.value || !element.is_finite())) continue;
      summary.mismatches += legal ? 0 : 1;
      const double ratio = distance(got[i], element.value) / allowance(element, got[i]);
      // An error of no size, such as a zero's sign, or one that has no measure, such as a NaN.
      summary.worst_ratio = std::max(summary.worst_ratio, legal || ratio > 1 ? ratio : kInfinity);
    }
    summary.squares = squares;
    return summary;
  }

  void list_mismatches(std::int64_t tile, std::vector<Mismatch>& list) const {
    wanted_->run(1, [&](std::int64_t, const TileProgram::Evaluate& evaluate) {
      const Window window = flat_window(tile, elements_);
      TileStorage storage;
      const Intervals<T> wanted = evaluate(window).as<T>();
      const T* got = got_.read(window, storage).as<T>().value;
      for (std::int64_t i = 0;
           i < window.columns && list.size() < OutputComparison::kListedMismatches; ++i) {
        if (admits(wanted[i], got[i])) continue;
        const std::int64_t index = window.first_column + i;
        list.push_back({unflatten(index, output_->shape()), output_->get(index),
                        to_scalar(output_->dtype(), wanted.value[i]),
                        allowance(wanted[i], got[i])});
      }
    });
  }

  ElementSet find_undecided(double threshold) const {
    std::vector<std::int64_t> doubtful;
    for (std::int64_t tile = 0; tile < std::ssize(tiles_); ++tile) {
      if (tiles_[tile].widest_doubt >= threshold) doubtful.push_back(tile);
    }
    if (doubtful.empty()) return {};
    std::vector<std::uint64_t> words(ceil_div(elements_, 64));
    wanted_->run(std::ssize(doubtful), [&](std::int64_t k, const TileProgram::Evaluate& evaluate) {
      const Window window = flat_window(doubtful[k], elements_);
      const Intervals<T> wanted = evaluate(window).as<T>();
      for (std::int64_t i = 0; i < window.columns; ++i) {
        if (doubtful_bound(wanted[i]) < threshold) continue;
        words[(window.first_column + i) / 64] |= std::uint64_t{1} << i % 64;
      }
    });
    return ElementSet(std::move(words));
  }

  const TileProgram* wanted_;
  const HostTensor* output_;
  TileReader got_;
  std::int64_t elements_;
  bool signed_zeros_;
  std::vector<TileSummary> tiles_;
};

}  // namespace
}  // namespace reference

void OutputComparison::merge(const OutputComparison& other) {
  mismatches += other.mismatches;
  worst_ratio = std::max(worst_ratio, other.worst_ratio);
  undecided.intersect(other.undecided);
  for (const Mismatch& mismatch : other.first_mismatches) {
    first_mismatches.insert(
        std::ranges::upper_bound(first_mismatches, mismatch.index, {}, &Mismatch::index), mismatch);
  }
  first_mismatches.resize(std::min(first_mismatches.size(), kListedMismatches));
}

std::vector<OutputComparison> compare_with_reference(const Graph& graph,
                                                     std::span<const HostTensor> inputs,
                                                     std::span<const HostTensor> outputs,
                                                     const Numerics& numerics, Dialect dialect,
                                                     ZeroSigns zero_signs) {
  check(outputs.size() == graph.outputs.size(), "the reference gets a tensor for each output");
  const Graph expanded = expand_composites(graph);
  const reference::ErrorModel model(expanded, numerics, dialect);
  const reference::Evaluator evaluator(expanded, inputs, &model);
  const bool signed_zeros = numerics.math == MathMode::strict && zero_signs == ZeroSigns::count;
  std::vector<OutputComparison> comparisons;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Output& output = expanded.outputs[i];
    check(outputs[i].type() == expanded.nodes[output.node].type,
          "an output tensor has its output's type");
    const reference::TileProgram wanted = evaluator.output_program(output.node);
    comparisons.push_back(visit_lane(lane_of(outputs[i].dtype()), [&]<class T>(T) {
      return reference::Comparison<T>(wanted, outputs[i], signed_zeros).run();
    }));
    reference::check_positions(expanded, evaluator, output.node, outputs[i], comparisons.back());
    comparisons.back().name = output.name;
  }
  return comparisons;
}

}  // namespace kw
