#include "harness/oracle/inputs/probing_families.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/probes.h"
#include "harness/oracle/inputs/seams.h"
#include "harness/oracle/inputs/special_values.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

using Ops = std::initializer_list<std::string_view>;
using Fill = std::function<void(std::span<HostTensor> inputs, std::uint64_t seed)>;

constexpr double kInf = INFINITY;

/// The elements that one family may go through, over all its rounds. Spikes get the most, since in
/// a maximum nothing else shows a lost term.
constexpr std::int64_t kSpikeBudget = 1 << 24;
constexpr std::int64_t kBudget = 1 << 22;

/// `exp` of this overflows in the dtype's compute type, and of its negative gives zero.
double past_exp(DType dtype) { return dtype == DType::f64 ? 800 : 120; }

class Chooser {
 public:
  Chooser(const Graph& graph, const FamilyOptions& options)
      : graph_(graph), options_(options), inputs_(study_inputs(graph)), rows_(find_rows(graph)) {}

  std::vector<InputFamily> choose() {
    add_probes("spikes", &Chooser::spikes, kSpikeBudget);
    add_probes("ties", &Chooser::ties);
    add_probes("NaNs", &Chooser::nans);
    if (has({"max", "argmax", "logsumexp"})) add_one_sign("all negative", Sign::negative);
    if (has({"min", "argmin"})) add_one_sign("all positive", Sign::positive);
    // A running mean, or a running maximum under an exponential, meets inf - inf in its own way.
    add_probes("infinities", &Chooser::infinities, kBudget,
               has({"var"}) || sums_exponentials() ? FamilyUse::to_warn : FamilyUse::to_probe);
    add_probes("-inf prefixes", &Chooser::masked_prefixes);
    add_large_means();
    add_large_magnitudes();
    add_small_magnitudes();
    add_large_whole_numbers();
    add_probes("integer extremes", &Chooser::integer_extremes);
    // Under a reduction one such value would hide all the others.
    if (rows_.empty()) {
      add_sprinkled("special values", special_values, FamilyUse::to_probe);
      add_sprinkled("range ends", range_ends, FamilyUse::to_warn);
    }
    return std::move(families_);
  }

 private:
  bool has(Ops ops) const {
    return std::ranges::any_of(graph_.nodes, [&](const Node& node) { return is_op(node, ops); });
  }
  bool has(const Rows& rows, Ops ops) const {
    return std::ranges::any_of(rows.reductions,
                               [&](NodeId id) { return is_op(graph_.nodes[id], ops); });
  }
  bool sums_exponentials() const {
    return has({"logsumexp"}) || (has({"exp", "exp2"}) && has({"max"}) && has({"sum"}));
  }
  bool sums_squares() const {
    return has({"var"}) || std::ranges::any_of(graph_.nodes, [&](const Node& node) {
             if (!is_op(node, {"sum", "mean"})) return false;
             const Node& term = origin(graph_, node.operands[0]);
             return is_op(term, {"*", "pow"}) && is_op(origin(graph_, term.operands[0]), {"-"});
           });
  }
  /// Then a NaN or an infinity is data, which can be lost at any seam.
  bool classifies() const { return has({"isnan", "isinf", "isfinite"}); }
  static bool of_floats(const Rows& rows) { return is_float(rows.carriers[0].dtype); }

  /// Whole numbers show every term of a plain sum, so it needs no spike.
  bool only_plain_sums(const Rows& rows) const {
    return std::ranges::all_of(rows.reductions, [&](NodeId id) {
      const Node& node = graph_.nodes[id];
      return is_op(node, {"sum", "mean"}) &&
             origin(graph_, node.operands[0]).op->kind == OpKind::input;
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
    if (bools || has(rows, {"any", "all"})) {
      if (only_plain_sums(rows)) return;
      add_alone(high, 0);
      add_alone(0, high);
      if (bools) return;
      add_alone(high, low);
      add_alone(low, high);
    } else if (!only_plain_sums(rows)) {
      const bool wants_low = has(rows, {"min", "argmin"});
      const bool negates = has({"negative"});
      if (negates || !wants_low || has(rows, {"max", "argmax"})) probes.patterns.push_back({high});
      if (negates || wants_low) probes.patterns.push_back({low});
    }
  }

  void ties(Probes& probes) const {
    const auto [high, low] = high_and_low(probes.rows);
    for (const Reach reach : {Reach::onward, Reach::point_and_end}) {
      if (has(probes.rows, {"argmax"})) probes.patterns.push_back({high, reach});
      if (has(probes.rows, {"argmin"})) probes.patterns.push_back({low, reach});
    }
  }

  void nans(Probes& probes) const {
    if (!of_floats(probes.rows)) return;
    // A sum has no way to skip a NaN at one seam alone.
    if (!classifies() &&
        !has(probes.rows, {"max", "min", "argmax", "argmin", "logsumexp", "any", "all"})) {
      probes.positions.resize(std::min<std::size_t>(probes.positions.size(), 2));
    }
    probes.patterns.push_back({NAN});
    if (has(probes.rows, {"argmax"})) probes.patterns.push_back({NAN, Reach::onward, kInf});
    if (has(probes.rows, {"argmin"})) probes.patterns.push_back({NAN, Reach::onward, -kInf});
  }

  void infinities(Probes& probes) const {
    if (!of_floats(probes.rows)) return;
    if (!classifies()) probes.positions.resize(std::min<std::size_t>(probes.positions.size(), 2));
    probes.patterns = {{kInf}, {-kInf}};
    if (has(probes.rows, {"max", "argmax"})) probes.constants.push_back(-kInf);
    if (has(probes.rows, {"min", "argmin"})) probes.constants.push_back(kInf);
  }

  void masked_prefixes(Probes& probes) const {
    if (!of_floats(probes.rows) || !sums_exponentials()) return;
    // From position 0 onward, that is the whole row.
    probes.patterns = {{-kInf, Reach::before}, {-kInf, Reach::onward}};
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

  /// How many rounds of this graph go through `budget` elements. It is at least `least`.
  std::int64_t affordable_rounds(std::int64_t budget, std::int64_t least) const {
    constexpr std::int64_t kMostRounds = 64;
    constexpr std::int64_t kElementsPerThread = 4;
    std::int64_t work = 1;
    for (const Node& node : graph_.nodes) work = std::max(work, element_count(node.type.shape));
    for (const Launch& launch : options_.launches) {
      work = std::max<std::int64_t>(
          work, launch.grid.volume() * launch.block.volume() * kElementsPerThread);
    }
    return options_.thorough ? INT32_MAX : std::clamp(budget / work, least, kMostRounds);
  }

  void add(std::string name, FamilyUse use, std::vector<Fill> rounds, std::int64_t left_out = 0) {
    if (rounds.empty()) return;
    families_.push_back({.name = std::move(name),
                         .use = use,
                         .rounds = static_cast<int>(rounds.size()),
                         .rounds_left_out = left_out,
                         .fill = [rounds = std::move(rounds)](std::span<HostTensor> inputs,
                                                              int round, std::uint64_t seed) {
                           rounds[round](inputs, derive_seed(seed, round));
                         }});
  }

  void add_probes(std::string name, void (Chooser::*design)(Probes&) const,
                  std::int64_t budget = kBudget, FamilyUse use = FamilyUse::to_probe) {
    std::vector<Recipe> recipes = random_recipes(inputs_);
    for (std::size_t i = 0; i < recipes.size(); ++i) {
      if (!is_integer(inputs_[i].dtype)) continue;
      // Small, so that a spike stands out.
      recipes[i].distribution = Distribution::whole;
      recipes[i].spread = 7;
    }
    std::vector<Fill> rounds;
    std::int64_t left_out = 0;
    for (const Rows& rows : rows_) {
      Probes probes{rows, seam_positions(rows, options_.launches)};
      (this->*design)(probes);
      const std::int64_t needed = (probes.count() + rows.count() - 1) / rows.count();
      const std::int64_t taken = std::min(needed, affordable_rounds(budget / rows_.size(), 2));
      left_out += needed - taken;
      for (int round = 0; round < taken; ++round) {
        rounds.emplace_back([=](std::span<HostTensor> inputs, std::uint64_t seed) {
          fill_round(inputs, recipes, 0, seed);
          plant(probes, round, seed, inputs);
        });
      }
    }
    add(std::move(name), use, std::move(rounds), left_out);
  }

  bool is_reduced(std::size_t input) const {
    return std::ranges::any_of(rows_, [&](const Rows& rows) {
      return std::ranges::count(rows.carriers, input, &Carrier::input) != 0;
    });
  }

  /// Random inputs, after `change` has seen the recipe of each that is reduced, or of each if none
  /// is. There is no round if it changes none.
  void add_round(std::vector<Fill>& rounds,
                 const std::function<bool(Recipe&, DType)>& change) const {
    std::vector<Recipe> recipes = random_recipes(inputs_);
    bool changed = false;
    for (std::size_t i = 0; i < recipes.size(); ++i) {
      if (rows_.empty() || is_reduced(i)) changed |= change(recipes[i], inputs_[i].dtype);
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
      recipe = {.center = sums_exponentials() ? past_exp(dtype) : 0.25, .sign = sign};
      return true;
    });
    add(std::move(name), FamilyUse::to_probe, std::move(rounds));
  }

  /// Keeps the first of `rounds` that the budget allows.
  void add_affordable(std::string name, FamilyUse use, std::vector<Fill> rounds) {
    const std::int64_t wanted = std::ssize(rounds);
    const std::int64_t taken = std::min(wanted, affordable_rounds(4 * kBudget, 1));
    rounds.resize(taken);
    add(std::move(name), use, std::move(rounds), wanted - taken);
  }

  /// Shows an accumulator that is too narrow, and a variance that cancels. Which mean shows the
  /// latter best depends on the depth of the sum and on the dtype.
  void add_large_means() {
    if (!has({"sum", "mean", "var"}) || sums_exponentials()) return;
    std::vector<Fill> rounds;
    for (const double mean : sums_squares() ? std::vector{3000.0, 1e5, 100.0, 1.5e4}
                                            : std::vector{has({"mean"}) ? 100.0 : 2.0}) {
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
    if (!has({"exp", "exp2", "expm1", "logsumexp", "tanh", "erf", "sin", "cos"})) return;
    std::vector<Fill> rounds;
    for (const double scale : {0.4, 1e12}) {
      add_round(rounds, [&](Recipe& recipe, DType dtype) {
        if (!is_float(dtype)) return false;
        recipe.spread = std::min(scale * past_exp(dtype), float_format(dtype).largest / 4);
        return true;
      });
    }
    add_affordable("large magnitudes", FamilyUse::to_probe, std::move(rounds));
  }

  /// An epsilon that is missing, wrong or in the wrong place shows only beside values of its size.
  void add_small_magnitudes() {
    constexpr double kLargestEpsilon = 0.01;
    std::set<double, std::greater<>> spreads;
    for (const Node& node : graph_.nodes) {
      if (!is_op(node, {"+", "maximum", "clip"})) continue;
      for (const NodeId operand : node.operands) {
        const Node& constant = origin(graph_, operand);
        if (!is_op(constant, {"full"})) continue;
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
      const double largest = std::floor(std::min(
          {1 / format.unit_roundoff, 0x1p24 / length, format.largest / (4 * std::sqrt(length))}));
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

  void add_sprinkled(std::string name, std::vector<Scalar> (*values_of)(DType), FamilyUse use) {
    // Enough draws for most pairs of values to meet.
    constexpr std::int64_t kDraws = 4096;
    constexpr std::int64_t kMostRounds = 16;
    std::vector<std::vector<Scalar>> values;
    std::int64_t elements = 0;
    for (const Input& input : graph_.inputs) {
      const TensorType& type = graph_.nodes[input.node].type;
      if (values.emplace_back(values_of(type.dtype)).empty()) continue;
      elements = std::max(elements, element_count(type.shape));
    }
    if (elements == 0) return;
    const Fill fill = [values, recipes = random_recipes(inputs_)](std::span<HostTensor> inputs,
                                                                  std::uint64_t seed) {
      fill_round(inputs, recipes, 0, seed);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!values[i].empty()) sprinkle(inputs[i], values[i], derive_seed(seed, i + 1));
      }
    };
    add_affordable(std::move(name), use,
                   std::vector(std::clamp<std::int64_t>(kDraws / elements, 1, kMostRounds), fill));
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
