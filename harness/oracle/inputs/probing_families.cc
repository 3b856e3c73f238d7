#include "harness/oracle/inputs/probing_families.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <set>
#include <utility>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/probes.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/seams.h"
#include "harness/oracle/inputs/special_values.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

constexpr double kInf = INFINITY;

/// `exp` of this overflows in the dtype's compute type, and of its negative gives zero.
double past_exp(DType dtype) { return dtype == DType::f64 ? 800 : 120; }

class Chooser {
 public:
  Chooser(const Graph& graph, const FamilyOptions& options)
      : graph_(graph), options_(options), inputs_(study_inputs(graph)), rows_(find_rows(graph)) {}

  std::vector<InputFamily> choose() {
    add_probes("spikes", &Chooser::spikes, FamilyUse::to_probe, kSweepBudget);
    families_.back().most_accesses = kSweepAccesses;
    add_probes("ties", &Chooser::ties);
    add_probes("NaNs", &Chooser::nans);
    if (has(OpCode::max, OpCode::argmax, OpCode::logsumexp))
      add_one_sign("all negative", Sign::negative);
    if (has(OpCode::min, OpCode::argmin)) add_one_sign("all positive", Sign::positive);
    // A running mean, or a running maximum under an exponential, meets inf - inf in its own way.
    add_probes(
        "infinities", &Chooser::infinities,
        has(OpCode::var) || sums_exponentials(graph_) ? FamilyUse::to_warn : FamilyUse::to_probe);
    add_probes("-inf prefixes", &Chooser::masked_prefixes);
    add_large_means();
    add_large_magnitudes();
    add_small_magnitudes();
    add_large_whole_numbers();
    add_probes("integer extremes", &Chooser::integer_extremes);
    // Under a reduction one such value would hide all the others.
    if (rows_.empty()) {
      std::vector<Fill> special = sprinkled(special_values);
      add_shared_specials(special);
      add_affordable("special values", FamilyUse::to_probe, std::move(special));
      add_affordable("range ends", FamilyUse::to_warn, sprinkled(range_ends));
    }
    return std::move(families_);
  }

 private:
  template <std::same_as<OpCode>... Codes>
  bool has(Codes... codes) const {
    return has_op(graph_, codes...);
  }
  template <std::same_as<OpCode>... Codes>
  bool has(const Rows& rows, Codes... codes) const {
    return std::ranges::any_of(rows.reductions,
                               [&](NodeId id) { return acts_as(graph_.nodes[id], codes...); });
  }
  bool sums_squares() const {
    return has(OpCode::var) || std::ranges::any_of(graph_.nodes, [&](const Node& node) {
             if (!node.is(OpCode::sum, OpCode::mean)) return false;
             const Node& term = origin(graph_, node.operands[0]);
             return term.is(OpCode::multiply, OpCode::pow) &&
                    origin(graph_, term.operands[0]).is(OpCode::subtract);
           });
  }
  /// Then a NaN or an infinity is data, which can be lost at any seam.
  bool classifies() const { return has(OpCode::isnan, OpCode::isinf, OpCode::isfinite); }
  static bool of_floats(const Rows& rows) { return is_float(rows.carriers[0].dtype); }

  /// Whole numbers show every term of a plain sum, so it needs no spike.
  bool only_plain_sums(const Rows& rows) const {
    return std::ranges::all_of(rows.reductions, [&](NodeId id) {
      const Node& node = graph_.nodes[id];
      return acts_as(node, OpCode::sum, OpCode::mean) &&
             std::ranges::all_of(node.operands, [&](NodeId operand) {
               return origin(graph_, operand).op->kind == OpKind::input;
             });
    });
  }

  /// Large enough to stand out in an exponential, and in the variance of the row.
  std::pair<double, double> high_and_low(const Rows& rows) const {
    const Carrier& carrier = rows.carriers[0];
    double high = std::max(past_exp(carrier.dtype), 4 * std::sqrt(rows.length()));
    if (of_floats(rows)) high = std::min(high, float_format(carrier.dtype).largest);
    return {high, inputs_[carrier.input].domain.positive ? 1 / high : -high};
  }

  void spikes(Probes& probes) const {
    const Rows& rows = probes.rows;
    const auto [high, low] = high_and_low(rows);
    const bool bools = rows.carriers[0].dtype == DType::boolean;
    const auto add_alone = [&](double value, double background) {
      probes.patterns.push_back({value, Reach::point, background});
      probes.constants.push_back(background);
    };
    if (bools || has(rows, OpCode::any, OpCode::all)) {
      if (only_plain_sums(rows)) return;
      add_alone(high, 0);
      add_alone(0, high);
      if (bools) return;
      add_alone(high, low);
      add_alone(low, high);
    } else if (!only_plain_sums(rows)) {
      const bool wants_low = has(rows, OpCode::min, OpCode::argmin);
      const bool negates = has(OpCode::negative);
      if (negates || !wants_low || has(rows, OpCode::max, OpCode::argmax))
        probes.patterns.push_back({high});
      if (negates || wants_low) probes.patterns.push_back({low});
    }
  }

  void ties(Probes& probes) const {
    const auto [high, low] = high_and_low(probes.rows);
    for (const Reach reach : {Reach::onward, Reach::point_and_end}) {
      if (has(probes.rows, OpCode::argmax)) probes.patterns.push_back({high, reach});
      if (has(probes.rows, OpCode::argmin)) probes.patterns.push_back({low, reach});
    }
  }

  void nans(Probes& probes) const {
    if (!of_floats(probes.rows)) return;
    // A sum has no way to skip a NaN at one seam alone.
    if (!classifies() && !has(probes.rows, OpCode::max, OpCode::min, OpCode::argmax, OpCode::argmin,
                              OpCode::logsumexp, OpCode::any, OpCode::all)) {
      probes.positions.resize(std::min<std::size_t>(probes.positions.size(), 2));
    }
    probes.patterns.push_back({NAN});
    // An integer key puts a NaN with its sign bit set at the other end.
    if (has(probes.rows, OpCode::max, OpCode::min, OpCode::argmax, OpCode::argmin))
      probes.patterns.push_back({-NAN});
    if (has(probes.rows, OpCode::argmax)) probes.patterns.push_back({NAN, Reach::onward, kInf});
    if (has(probes.rows, OpCode::argmin)) probes.patterns.push_back({NAN, Reach::onward, -kInf});
  }

  void infinities(Probes& probes) const {
    if (!of_floats(probes.rows)) return;
    if (!classifies()) probes.positions.resize(std::min<std::size_t>(probes.positions.size(), 2));
    probes.patterns = {{kInf}, {-kInf}};
    if (has(probes.rows, OpCode::max, OpCode::argmax)) probes.constants.push_back(-kInf);
    if (has(probes.rows, OpCode::min, OpCode::argmin)) probes.constants.push_back(kInf);
  }

  void masked_prefixes(Probes& probes) const {
    if (!of_floats(probes.rows) || !sums_exponentials(graph_)) return;
    // From position 0 onward, that is the whole row.
    probes.patterns = {{-kInf, Reach::before}, {-kInf, Reach::onward}, {-kInf, Reach::gap}};
  }

  void integer_extremes(Probes& probes) const {
    const DType dtype = probes.rows.carriers[0].dtype;
    // The fullest count shows a narrow counter. Under other reductions, spikes have such rows.
    if (dtype == DType::boolean && only_plain_sums(probes.rows)) probes.constants = {1, 0};
    if (!is_integer(dtype)) return;
    probes.positions.resize(std::min<std::size_t>(probes.positions.size(), 2));
    probes.constants = {-kInf, kInf};
    probes.patterns = {{kInf, Reach::point, -kInf}, {-kInf, Reach::point, kInf}};
  }

  void add_probes(std::string name, void (Chooser::*design)(Probes&) const,
                  FamilyUse use = FamilyUse::to_probe, std::int64_t budget = kProbeBudget) {
    constexpr std::int64_t kMostRounds = 64;
    const std::vector<Recipe> recipes = small_recipes(inputs_);
    std::vector<Fill> rounds;
    std::int64_t left_out = 0;
    const auto add_rounds = [&](const Probes& probes) {
      const std::int64_t needed = ceil_div(probes.count(), probes.rows.count());
      const std::int64_t taken =
          std::min({needed, options_.thorough ? needed : kMostRounds,
                    affordable_rounds(graph_, options_, budget / rows_.size(), 2)});
      left_out += needed - taken;
      for (int round = 0; round < taken; ++round) {
        rounds.emplace_back([=](std::span<HostTensor> inputs, std::uint64_t seed) {
          fill_round(inputs, recipes, 0, seed);
          plant(probes, round, seed, inputs);
        });
      }
    };
    for (const Rows& rows : rows_) {
      Probes probes{rows, seam_positions(rows, options_.launches)};
      (this->*design)(probes);
      add_rounds(probes);
      if (rows.carriers.size() < 2) continue;
      probes.in_every_carrier = true;
      probes.positions.resize(std::min<std::size_t>(probes.positions.size(), 2));
      add_rounds(probes);
    }
    families_.push_back(family_of(std::move(name), use, std::move(rounds), left_out));
  }

  /// Random inputs, after `change` has seen the recipe of each that is reduced, or of each if none
  /// is. There is no round if it changes none.
  void add_round(std::vector<Fill>& rounds,
                 const std::function<bool(Recipe&, DType)>& change) const {
    std::vector<Recipe> recipes = random_recipes(inputs_);
    bool changed = false;
    for (std::size_t i = 0; i < recipes.size(); ++i) {
      if (rows_.empty() || is_carrier(rows_, i)) changed |= change(recipes[i], inputs_[i].dtype);
    }
    if (!changed) return;
    rounds.emplace_back([=](std::span<HostTensor> inputs, std::uint64_t seed) {
      fill_round(inputs, recipes, 0, seed);
    });
  }

  void add_one_sign(std::string name, Sign sign) {
    std::vector<Fill> rounds;
    add_round(rounds, [&](Recipe& recipe, DType dtype) {
      if (dtype == DType::boolean) return false;
      recipe = {.center = sums_exponentials(graph_) ? past_exp(dtype) : 0.25, .sign = sign};
      return true;
    });
    add_affordable(std::move(name), FamilyUse::to_probe, std::move(rounds));
  }

  void add_affordable(std::string name, FamilyUse use, std::vector<Fill> rounds) {
    families_.push_back(
        affordable_family(graph_, options_, std::move(name), use, std::move(rounds)));
  }

  /// Which mean best shows a cancellation depends on the depth of the sum and on the dtype.
  std::vector<double> large_means() const {
    if (sums_exponentials(graph_)) {
      // A plain softmax may be exp(x - logsumexp), which is allowed for only at modest scores.
      if (!has(OpCode::log, OpCode::log2, OpCode::logsumexp)) return {100};
      return {1e6, 1e4};
    }
    if (!has(OpCode::sum, OpCode::mean, OpCode::var)) return {};
    if (sums_squares()) return {3000, 1e5, 100, 1.5e4};
    return {has(OpCode::mean) ? 100.0 : 2.0};
  }

  /// Shows an accumulator that is too narrow, and a variance or a log-softmax that cancels.
  void add_large_means() {
    std::vector<Fill> rounds;
    for (const double mean : large_means()) {
      add_round(rounds, [&](Recipe& recipe, DType dtype) {
        if (!is_float(dtype)) return false;
        const double scale = dtype == DType::f64 && sums_squares() ? 0x1p15 : 1;
        recipe.center = std::min(mean * scale, float_format(dtype).largest / 2);
        return true;
      });
    }
    add_affordable("large mean", FamilyUse::to_probe, std::move(rounds));
  }

  void add_large_magnitudes() {
    if (!has(OpCode::exp, OpCode::exp2, OpCode::expm1, OpCode::logsumexp, OpCode::tanh, OpCode::erf,
             OpCode::sin, OpCode::cos))
      return;
    std::vector<Fill> rounds;
    if (sums_exponentials(graph_)) {
      for (const Rows& rows : rows_) add_lowest_rows(rows, rounds);
    }
    // However large the tensors are, those rounds run, and the next.
    const std::int64_t least = std::ssize(rounds) + 1;
    for (const double scale : {0.4, 1e12}) {
      add_round(rounds, [&](Recipe& recipe, DType dtype) {
        if (!is_float(dtype)) return false;
        recipe.spread = std::min(scale * past_exp(dtype), float_format(dtype).largest / 4);
        return true;
      });
    }
    if (sums_exponentials(graph_) && has(OpCode::max, OpCode::logsumexp)) {
      // A padding of -10^4 or -10^9 shows only in a row that is all below it.
      add_round(rounds, [&](Recipe& recipe, DType dtype) {
        const double spread = 1e12 * past_exp(dtype);
        if (!is_float(dtype) || recipe.sign != Sign::either || float_format(dtype).largest < spread)
          return false;
        recipe = {.spread = spread, .sign = Sign::negative};
        return true;
      });
    }
    families_.push_back(affordable_family(graph_, options_, "large magnitudes", FamilyUse::to_probe,
                                          std::move(rounds), least));
  }

  /// Scores at the low end of their type, below any finite padding. One in each row is higher,
  /// since the forms of a softmax differ on a tie so far out.
  void add_lowest_rows(const Rows& rows, std::vector<Fill>& rounds) const {
    const Carrier& carrier = rows.carriers[0];
    if (!of_floats(rows) || !has(rows, OpCode::max, OpCode::logsumexp) ||
        inputs_[carrier.input].domain.positive)
      return;
    const FloatFormat format = float_format(carrier.dtype);
    // A type as wide as the arithmetic leaves room for a factor such as log2(e).
    const bool is_wide = format.largest >= float_format(DType::bf16).largest;
    const double lowest = -format.largest / (is_wide ? 4 : 1);
    const double higher = lowest * (is_wide ? 0.5 : 1 - 2 * format.unit_roundoff);
    Probes probes{rows, seam_positions(rows, options_.launches)};
    probes.patterns = {{higher, Reach::point, lowest}};
    rounds.emplace_back([probes, recipes = random_recipes(inputs_)](std::span<HostTensor> inputs,
                                                                    std::uint64_t seed) {
      fill_round(inputs, recipes, 0, seed);
      plant(probes, 0, seed, inputs);
    });
  }

  /// An epsilon that is missing, wrong or in the wrong place shows only beside values of its size.
  void add_small_magnitudes() {
    constexpr double kLargestEpsilon = 0.01;
    std::set<double, std::greater<>> spreads;
    for (const Node& node : graph_.nodes) {
      if (!node.is(OpCode::add, OpCode::maximum, OpCode::clip)) continue;
      for (const NodeId operand : node.operands) {
        const Node& constant = origin(graph_, operand);
        if (!constant.is(OpCode::full)) continue;
        const double epsilon = constant.get<Scalar>("value").to_double();
        // It may be added to the values or to their squares.
        if (epsilon > 0 && epsilon < kLargestEpsilon) spreads.insert({epsilon, std::sqrt(epsilon)});
      }
    }
    std::vector<Fill> rounds;
    for (const double spread : spreads) {
      add_round(rounds, [&](Recipe& recipe, DType dtype) {
        if (!is_float(dtype)) return false;
        recipe.center *= spread;
        recipe.spread *= spread;
        return true;
      });
    }
    add_affordable("small magnitudes", FamilyUse::to_probe, std::move(rounds));
  }

  /// Their partial sums are exact in f32 but not in a 16-bit type, so the result has one right
  /// value, which a partial sum that was rounded to that type often misses.
  void add_large_whole_numbers() {
    constexpr std::int64_t kRowsWanted = 16;
    std::vector<Fill> rounds;
    for (const Rows& rows : rows_) {
      const DType dtype = rows.carriers[0].dtype;
      if ((dtype != DType::f16 && dtype != DType::bf16) || !only_plain_sums(rows)) continue;
      const auto length = static_cast<double>(rows.length());
      const FloatFormat format = float_format(dtype);
      const double term = std::min(0x1p24 / length, format.largest / (4 * std::sqrt(length)));
      const double largest = std::floor(
          std::min(1 / format.unit_roundoff, has(rows, OpCode::matmul) ? std::sqrt(term) : term));
      if (largest < 1) continue;
      for (std::int64_t done = 0; done < kRowsWanted; done += rows.count()) {
        add_round(rounds, [&](Recipe& recipe, DType input) {
          if (input != dtype) return false;
          recipe = {.distribution = Distribution::whole, .spread = largest, .sign = recipe.sign};
          return true;
        });
      }
    }
    add_affordable("large whole numbers", FamilyUse::to_probe, std::move(rounds));
  }

  /// The same special value at the same place of several inputs: of all, or of a random set.
  void add_shared_specials(std::vector<Fill>& rounds) const {
    constexpr int kSets = 4;
    const auto floats = std::ranges::count_if(
        inputs_, [](const InputFacts& input) { return is_float(input.dtype); });
    if (floats < 2 || rounds.empty()) return;
    // Small tensors have had more rounds, and need more here too.
    const std::int64_t sets = std::max<std::int64_t>(floats == 2 ? 1 : kSets, std::ssize(rounds));
    for (int set = 0; set < sets; ++set) {
      const Fill fill = [set, recipes = random_recipes(inputs_)](std::span<HostTensor> inputs,
                                                                 std::uint64_t seed) {
        fill_round(inputs, recipes, 0, seed);
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          const DType dtype = inputs[i].dtype();
          if (!is_float(dtype) || (set % 2 == 1 && derive_seed(seed, i) % 2 == 0)) continue;
          std::vector<Scalar> values;
          for (const double value : {-kInf, kInf, 0.0, double{NAN}})
            values.push_back(Scalar::from_double(dtype, value));
          sprinkle(inputs[i], values, seed);
        }
      };
      rounds.insert(set == 0 ? rounds.begin() + 1 : rounds.end(), fill);
    }
  }

  std::vector<Fill> sprinkled(std::vector<Scalar> (*values_of)(DType)) const {
    // Enough draws for most pairs of values to meet.
    constexpr std::int64_t kDraws = 4096;
    constexpr std::int64_t kMostRounds = 16;
    std::vector<std::vector<Scalar>> values;
    // Of the smallest tensor, since a broadcast one has the fewest draws.
    std::int64_t elements = INT64_MAX;
    for (const Input& input : graph_.inputs) {
      const TensorType& type = graph_.nodes[input.node].type;
      if (values.emplace_back(values_of(type.dtype)).empty()) continue;
      elements = std::min(elements, std::max<std::int64_t>(element_count(type.shape), 1));
    }
    if (elements == INT64_MAX) return {};
    const Fill fill = [values, recipes = random_recipes(inputs_)](std::span<HostTensor> inputs,
                                                                  std::uint64_t seed) {
      fill_round(inputs, recipes, 0, seed);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!values[i].empty()) sprinkle(inputs[i], values[i], derive_seed(seed, i + 1));
      }
    };
    return std::vector(std::clamp<std::int64_t>(kDraws / elements, 1, kMostRounds), fill);
  }

  const Graph& graph_;
  const FamilyOptions& options_;
  std::vector<InputFacts> inputs_;
  std::vector<Rows> rows_;
  std::vector<InputFamily> families_;
};

}  // namespace

std::vector<InputFamily> probing_families(const Graph& graph, const FamilyOptions& options) {
  return Chooser(graph, options).choose();
}

}  // namespace kw
