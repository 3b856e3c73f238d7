#include "harness/oracle/inputs/steered_families.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "harness/oracle/inputs/decisions.h"
#include "harness/oracle/inputs/exact_sums.h"
#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/rows.h"
#include "harness/oracle/inputs/scatter.h"
#include "harness/oracle/inputs/steering.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// Steering runs on one core, so a round stops after this much of it.
constexpr std::int64_t kStepsPerRound = 1 << 17;

constexpr double kSpikeTolerance = 0.05;

/// Distances from a threshold, relative to it, the likeliest to show a bug first. The small ones
/// are an ulp of each float type.
constexpr AnyValue kOffsets[] = {0, 30, 0x1p-23, 0x1p-3, 0x1p-10, 0x1p-52, 0x1p-7};
constexpr std::int64_t kVariants = 2 * std::ssize(kOffsets);

/// Even variants lie above the threshold, and odd ones below.
AnyValue beside(AnyValue threshold, DType dtype, std::int64_t variant) {
  const AnyValue offset = kOffsets[variant / 2];
  const AnyValue sign = variant % 2 == 0 ? 1 : -1;
  if (offset == 0) return threshold;
  // The wide ones come back to the threshold if a kernel narrows the integer.
  constexpr AnyValue kSteps[] = {0, 30, 1, 0x1p32, 0x1p16, 0x1p8, 2};
  static_assert(std::size(kSteps) == std::size(kOffsets));
  if (!is_float(dtype)) return threshold + sign * kSteps[variant / 2];
  if (!std::isfinite(threshold)) return sign * offset;
  const FloatFormat& format = float_format(dtype);
  // The neighbours of zero are subnormal, and sound kernels differ on those.
  if (threshold == 0) return sign * std::max<AnyValue>(offset, format.smallest_normal);
  const AnyValue factor = 1 + std::max<AnyValue>(0.75 * offset, 1.5 * format.unit_roundoff);
  return sign * threshold > 0 ? threshold * factor : threshold / factor;
}

void steer_decision(const Graph& graph, Steering& steering, const Decision& decision,
                    std::int64_t index, std::int64_t variant) {
  const Node& node = graph.nodes[decision.node];
  std::size_t moved = 0;
  std::size_t held = decision.other;
  if (steering.freedom(node.operands[held]) > steering.freedom(node.operands[moved]))
    std::swap(moved, held);
  const NodeId id = node.operands[moved];
  const std::int64_t at = steering.operand_index(decision.node, moved, index);
  const DType dtype = graph.nodes[id].type.dtype;
  switch (decision.kind) {
    case Decision::Kind::truth:
      return steering.steer(id, at, variant / 2 % 2 == 0 ? 1 : 0);
    case Decision::Kind::rounding: {
      AnyValue step = 1;
      if (node.operands.size() == 2) {
        step = steering.value(node.operands[1], steering.operand_index(decision.node, 1, index));
        if (node.is(OpCode::bitwise_right_shift)) step = std::exp2(step);
      }
      // Beside a large divisor the value itself would always give zero.
      const AnyValue multiple = (std::floor(steering.value(id, at) / step) + index % 3) * step;
      if (!std::isfinite(multiple)) return;
      return steering.steer(id, at,
                            beside(multiple + (node.is(OpCode::round) ? 0.5 : 0), dtype, variant));
    }
    case Decision::Kind::order: {
      const NodeId other = node.operands[held];
      const std::int64_t other_at = steering.operand_index(decision.node, held, index);
      const AnyValue threshold = steering.value(other, other_at);
      if (std::isnan(threshold)) return;
      const AnyValue target = value_of(nearest_scalar(dtype, beside(threshold, dtype, variant)));
      steering.steer(id, at, target);
      // This holds the other side where it is, or moves it if the first could not move.
      const AnyValue reached = steering.value(id, at);
      if (std::isnan(reached) || origin(graph, other).op->kind == OpKind::reduction) return;
      steering.steer(other, other_at,
                     reached == target ? threshold : beside(reached, dtype, variant ^ 1));
    }
  }
}

/// One round of `boundary_family`. The decisions take turns at the elements: first those at the two
/// ends, where a kernel's remainder loops are, and between them scattered ones.
struct BoundaryRound {
  std::shared_ptr<const Graph> graph;
  GivenInputs given;
  std::vector<Recipe> recipes;
  std::vector<Decision> decisions;
  /// That of the first element. Nothing puts every element at its threshold.
  std::optional<std::int64_t> first_variant;

  void operator()(std::span<HostTensor> inputs, std::uint64_t seed) const {
    fill_within_contracts(*graph, inputs, recipes, seed);
    Steering steering(*graph, inputs, given, seed);
    const std::int64_t turns = std::ssize(decisions);
    std::vector<std::pair<std::int64_t, Scatter>> orders;
    std::int64_t most = 0;
    for (const Decision& decision : decisions) {
      const std::int64_t count = element_count(graph->nodes[decision.node].type.shape);
      orders.emplace_back(count, count);
      most = std::max(most, count);
    }
    // A goal beyond a long reduction takes many steps, and each variant still needs its turn.
    const auto most_steps = [&](std::int64_t k) {
      return kStepsPerRound * (first_variant && k < kVariants * turns ? 32 : 1);
    };
    for (std::int64_t k = 0; k < most * turns && steering.steps() < most_steps(k); ++k) {
      const auto& [count, scatter] = orders[k % turns];
      const std::int64_t nth = k / turns;
      if (nth >= count) continue;
      const std::int64_t variant = first_variant ? (*first_variant + nth) % kVariants : 0;
      steer_decision(*graph, steering, decisions[k % turns],
                     scatter(nth + (seed + k % turns * count / turns) % count), variant);
      if (nth < kVariants || nth >= count / 2) continue;
      const std::int64_t from_end = (nth - kVariants) / 2;
      steer_decision(*graph, steering, decisions[k % turns],
                     nth % 2 == 0 ? count - 1 - from_end : from_end, variant);
    }
  }
};

/// A reduction whose terms are to stand out in turn, one in each row of each round.
struct Sweep {
  NodeId reduction = 0;
  std::int64_t rows = 0;
  std::int64_t length = 0;
  /// Those that there is room for.
  std::int64_t positions = 0;

  /// A sample steps by an odd stride through a power of two. So its first 2^k positions are all of
  /// those modulo 2^k, which is every lane and slot of a tile, and they spread over the whole row.
  std::int64_t position(std::int64_t nth) const {
    if (positions == length) return Scatter(length)(nth);
    const auto padded = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(length));
    const std::int64_t position = Scatter(padded)(nth);
    return position < length ? position : position - padded / 2;
  }
};

/// 1 if the reduction looks for a large term, and -1 if for a small one.
int direction_of(const Node& reduction) {
  return reduction.is(OpCode::min, OpCode::argmin, OpCode::all) ? -1 : 1;
}

bool is_of_truths(const Graph& graph, const Node& reduction) {
  return reduction.is(OpCode::any, OpCode::all) ||
         graph.nodes[reduction.operands[0]].type.dtype == DType::boolean;
}

void make_stand_out(const Graph& graph, Steering& steering, const Sweep& sweep, std::int64_t row,
                    std::int64_t column) {
  constexpr std::int64_t kSample = 8;
  /// `exp` of this overflows in f32.
  constexpr AnyValue kLeastSpike = 120;
  const Node& node = graph.nodes[sweep.reduction];
  const NodeId terms = node.operands[0];
  const auto index = [&](std::int64_t k) {
    return steering.term_index(sweep.reduction, row, (column + k) % sweep.length);
  };
  const int direction = direction_of(node);
  if (is_of_truths(graph, node)) return steering.steer(terms, index(0), direction > 0 ? 1 : 0);
  AnyValue size = 0;
  for (std::int64_t k = 1; k < std::min(kSample, sweep.length); ++k) {
    const AnyValue term = steering.value(terms, index(k));
    if (std::isfinite(term)) size = std::max(size, std::abs(term));
  }
  const bool adds = node.is(OpCode::sum, OpCode::mean, OpCode::var);
  steering.steer(
      terms, index(0),
      direction * (4 * size + std::max<AnyValue>(kLeastSpike, adds ? sweep.length / 16 : 0)));
}

/// Where terms have a limit, as truths and clipped values do, one stands out only if the others
/// keep away from it. This finds how far a spike gets, and pulls back every term that is as far.
void quieten(const Graph& graph, const GivenInputs& given, const Sweep& sweep,
             std::span<HostTensor> inputs, std::uint64_t seed) {
  constexpr std::int64_t kMostSteps = 1 << 24;
  constexpr std::int64_t kSample = 256;
  const Node& node = graph.nodes[sweep.reduction];
  if (node.is(OpCode::sum, OpCode::mean, OpCode::var)) return;
  const NodeId terms = node.operands[0];
  const int direction = direction_of(node);
  AnyValue limit = 0;
  {
    Steering trial(graph, inputs, given, seed, kSpikeTolerance);
    make_stand_out(graph, trial, sweep, sweep.rows - 1, 0);
    limit = direction * trial.value(terms, trial.term_index(sweep.reduction, sweep.rows - 1, 0));
  }
  Steering steering(graph, inputs, given, seed);
  const bool of_truths = is_of_truths(graph, node);
  const auto pull_back = [&](std::int64_t index) {
    const AnyValue term = steering.value(terms, index);
    if (of_truths ? (term != 0) != (direction > 0) : !(direction * term >= limit)) return false;
    steering.steer(terms, index, of_truths ? (direction > 0 ? 0 : 1) : direction * (limit - 1));
    return true;
  };
  pull_back(steering.term_index(sweep.reduction, sweep.rows - 1, 0));
  const std::int64_t count = sweep.rows * sweep.length;
  const Scatter scatter(count);
  bool is_crowded = of_truths;
  for (std::int64_t k = 0; k < std::min(count, kSample); ++k) is_crowded |= pull_back(scatter(k));
  for (std::int64_t index = count; is_crowded && index-- > 0 && steering.steps() < kMostSteps;)
    pull_back(index);
}

/// The inputs before a sweep's spikes, which its rounds share.
class Backdrop {
 public:
  void lay(const Graph& graph, const GivenInputs& given, const Sweep& sweep, bool is_needed_again,
           std::span<HostTensor> inputs, std::uint64_t seed) {
    if (made_for_ == std::pair(sweep.reduction, seed)) {
      for (std::size_t i = 0; i < inputs.size(); ++i)
        std::ranges::copy(tensors_[i].bytes(), inputs[i].bytes().begin());
    } else {
      fill_within_contracts(graph, inputs, small_recipes(study_inputs(graph)), seed);
      quieten(graph, given, sweep, inputs, seed);
      tensors_.clear();
      for (std::size_t i = 0; is_needed_again && i < inputs.size(); ++i)
        tensors_.push_back(inputs[i].clone());
      made_for_ = {sweep.reduction, seed};
    }
    if (is_needed_again) return;
    made_for_.reset();
    tensors_.clear();
  }

 private:
  std::optional<std::pair<NodeId, std::uint64_t>> made_for_;
  std::vector<HostTensor> tensors_;
};

/// Of the reductions over each set of rows, the first, and those that look the other way or at
/// other terms. A spike in a softmax's maximum is one in its sum too.
std::vector<Sweep> find_sweeps(const Graph& graph) {
  const std::vector<bool> exact = find_exact_sums(graph);
  std::vector<Sweep> sweeps;
  for (const Rows& rows : find_rows(graph)) {
    const std::size_t first = sweeps.size();
    for (const NodeId id : rows.reductions) {
      const Node& node = graph.nodes[id];
      if (node.op->kind != OpKind::reduction && node.op->kind != OpKind::selection) continue;
      const std::int64_t length = reduced_length(graph, node);
      const bool adds = node.is(OpCode::sum, OpCode::mean, OpCode::var);
      const bool is_covered =
          std::any_of(sweeps.begin() + first, sweeps.end(), [&](const Sweep& other) {
            const Node& earlier = graph.nodes[other.reduction];
            return adds ||
                   (direction_of(earlier) == direction_of(node) &&
                    &origin(graph, earlier.operands[0]) == &origin(graph, node.operands[0]));
          });
      if (exact[id] || is_covered || length < 2 || node.is(OpCode::prod)) continue;
      sweeps.push_back(
          {id, element_count(graph.nodes[node.operands[0]].type.shape) / length, length});
    }
  }
  return sweeps;
}

}  // namespace

InputFamily boundary_family(const std::shared_ptr<const Graph>& graph,
                            const FamilyOptions& options) {
  std::vector<Decision> decisions = find_decisions(*graph);
  decisions.resize(std::min(decisions.size(), kMostDecisions));
  const std::vector<InputFacts> inputs = study_inputs(*graph);
  const std::vector<Recipe> random = random_recipes(inputs);
  // Beside whole numbers a threshold is met exactly, and one term more or less shows in a sum.
  const std::vector<Recipe> whole = whole_recipes(inputs, 3);
  const std::vector<double> freedom = degrees_of_freedom(*graph);
  std::vector<Fill> fills;
  if (decisions.size() > 1) {
    fills.emplace_back(BoundaryRound{graph, options.given, whole, decisions, std::nullopt});
    fills.emplace_back(BoundaryRound{graph, options.given, random, decisions, 0});
  }
  for (const Decision& decision : decisions) {
    fills.emplace_back(BoundaryRound{graph, options.given, whole, {decision}, std::nullopt});
  }
  for (const Decision& decision : decisions) {
    const Node& node = graph->nodes[decision.node];
    const auto at_once = static_cast<std::int64_t>(
        std::ceil(std::max(freedom[node.operands[0]], freedom[node.operands[decision.other]])));
    for (std::int64_t variant = 0; variant < kVariants; variant += at_once) {
      fills.emplace_back(BoundaryRound{graph, options.given, random, {decision}, variant});
    }
  }
  constexpr std::size_t kMostRounds = 128;
  const std::int64_t left_out =
      options.thorough ? 0 : std::max(fills.size(), kMostRounds) - kMostRounds;
  fills.resize(fills.size() - left_out);
  InputFamily family =
      affordable_family(*graph, options, "boundaries", FamilyUse::to_probe, std::move(fills), 2);
  family.rounds_left_out += left_out;
  family.seeks_decisions = true;
  return family;
}

InputFamily every_term_family(const std::shared_ptr<const Graph>& graph,
                              const FamilyOptions& options) {
  InputFamily family{.name = "every term", .use = FamilyUse::to_probe, .rounds = 0};
  std::vector<Sweep> sweeps = find_sweeps(*graph);
  std::vector<int> ends;
  for (Sweep& sweep : sweeps) {
    const std::int64_t needed = ceil_div(sweep.length, sweep.rows);
    const int share = sweep.length <= kLongestSweptRow ? 4 : 1;
    const std::int64_t budget = kSweepBudget * share;
    family.most_accesses = std::max(family.most_accesses, kSweepAccesses * share);
    const std::int64_t taken =
        std::min(needed, affordable_rounds(*graph, options, budget / std::ssize(sweeps)));
    sweep.positions = std::min(sweep.length, taken * sweep.rows);
    ends.push_back(family.rounds += taken);
    if (taken == needed || !family.caveat.empty()) continue;
    family.caveat = fmt::format(
        "each term of a '{}' on its own: {} of {} stood out in turn, and --thorough tries all",
        graph->nodes[sweep.reduction].op->name, sweep.positions, sweep.length);
  }
  family.fill = [graph, given = options.given, sweeps, ends,
                 backdrop = std::make_shared<Backdrop>()](std::span<HostTensor> inputs, int round,
                                                          std::uint64_t seed) {
    const auto which = std::ranges::upper_bound(ends, round) - ends.begin();
    const Sweep& sweep = sweeps[which];
    backdrop->lay(*graph, given, sweep, round + 1 < ends[which], inputs, seed);
    const std::int64_t first = (round - (which == 0 ? 0 : ends[which - 1])) * sweep.rows;
    Steering steering(*graph, inputs, given, derive_seed(seed, round), kSpikeTolerance);
    const Scatter scatter(sweep.rows);
    for (std::int64_t k = 0;
         k < sweep.rows && (k < sweep.length || steering.steps() < kStepsPerRound); ++k) {
      make_stand_out(*graph, steering, sweep, sweep.rows - 1 - scatter(k),
                     sweep.position(first + k));
    }
  };
  return family;
}

}  // namespace kw
