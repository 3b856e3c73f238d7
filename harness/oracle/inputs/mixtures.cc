#include "harness/oracle/inputs/mixtures.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "harness/oracle/inputs/contracts.h"
#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/rows.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// The highest power of the inputs that a kernel may form, up to 4. It is 0 if the graph only
/// compares and moves its floats.
int highest_degree(const Graph& graph) {
  constexpr int kMost = 4;
  std::vector<int> degrees;
  int highest = 0;
  for (const Node& node : graph.nodes) {
    int largest = node.op->kind == OpKind::input ? 1 : 0;
    int total = 0;
    for (const NodeId operand : node.operands) {
      largest = std::max(largest, degrees[operand]);
      total += degrees[operand];
    }
    const int degree = node.is(OpCode::multiply, OpCode::divide, OpCode::fma, OpCode::matmul)
                           ? total
                       : node.is(OpCode::var) ? 2 * total
                       : node.is(OpCode::pow) ? kMost
                                              : largest;
    degrees.push_back(is_float(node.type.dtype) ? std::min(degree, kMost) : 0);
    const bool only_selects =
        node.operands.empty() || passes_on(node, 0) || compares(node) ||
        acts_as(node, OpCode::where, OpCode::abs, OpCode::negative, OpCode::max, OpCode::min);
    if (!only_selects) highest = std::max(highest, degrees.back());
  }
  return highest;
}

/// A stream of random choices.
class Chances {
 public:
  explicit Chances(std::uint64_t seed) : seed_(seed) {}

  double share() { return static_cast<double>(derive_seed(seed_, next_++) >> 11) * 0x1p-53; }
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(share() * count); }
  double sign() { return below(2) == 0 ? 1 : -1; }

 private:
  std::uint64_t seed_;
  std::uint64_t next_ = 0;
};

/// What the rows of one input are made of.
struct Palette {
  DType dtype = DType::f32;
  bool positive = false;
  /// Of the magnitudes, as powers of two.
  double least_exponent = 0;
  double greatest_exponent = 0;
  /// Values that the type, the contract or the graph singles out.
  std::vector<double> notable;

  double magnitude(Chances& chances) const {
    return std::exp2(least_exponent + chances.share() * (greatest_exponent - least_exponent));
  }
};

/// Elements are `value`, moved by up to `noise` to either side.
struct Level {
  double value = 0;
  double noise = 0;
};

Level draw_level(const Palette& palette, Chances& chances) {
  if (palette.dtype == DType::boolean) return {static_cast<double>(chances.below(2))};
  const std::int64_t kind = chances.below(8);
  if (kind < 3) return {palette.notable[chances.below(std::ssize(palette.notable))]};
  // Half are of everyday size, where exponentials and 16-bit types have their limits.
  const double size =
      kind < 5 ? std::min(std::exp2(chances.share() * 9 - 2), std::exp2(palette.greatest_exponent))
               : palette.magnitude(chances);
  const double value = palette.positive ? size : size * chances.sign();
  const double ulp = is_float(palette.dtype) ? size * float_format(palette.dtype).unit_roundoff : 0;
  const Level levels[] = {{value},
                          {value, 16 * ulp + (ulp == 0 ? 2 : 0)},
                          {value, size / 2},
                          {palette.positive ? size : 0, size}};
  return levels[chances.below(std::ssize(levels))];
}

/// Two levels, and which columns have the second.
struct RowDesign {
  Level levels[2];
  std::int64_t first = 0;
  std::int64_t end = 0;
  /// The share of those columns that has it.
  double density = 1;
  /// The distance from one such column to the next, a power of two.
  std::int64_t stride = 1;
};

/// `arrangement` is the same for all inputs, so that a mask lines up with the values beside it.
RowDesign design_row(const Palette& palette, std::int64_t length, Chances arrangement,
                     Chances chances) {
  RowDesign design{{draw_level(palette, chances), draw_level(palette, chances)}};
  const auto run = static_cast<std::int64_t>(std::pow(length, arrangement.share()));
  const std::int64_t start = arrangement.below(length - run + 1);
  const std::pair<std::int64_t, std::int64_t> spans[] = {{0, 0},
                                                         {0, 0},
                                                         {0, run},
                                                         {length - run, length},
                                                         {start, start + run},
                                                         {start, start + 1},
                                                         {0, length},
                                                         {0, length}};
  std::tie(design.first, design.end) = spans[arrangement.below(std::ssize(spans))];
  if (design.end - design.first == length)
    design.density = std::pow(length, -arrangement.share()) / 2;

  // Two that one thread may have.
  if (arrangement.below(6) == 0) {
    const auto stride = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(run));
    design = {{design.levels[0], {design.levels[1].value}}, start, start + stride + 1, 1, stride};
  }
  return design;
}

Scalar converted(DType dtype, double value) {
  return is_float(dtype) ? Scalar::from_double(dtype, value) : nearest_scalar(dtype, value);
}

void fill_rows(HostTensor& tensor, const Rows& rows, const Carrier& carrier, const Palette& palette,
               std::uint64_t seed) {
  constexpr std::int64_t kPiece = 1 << 14;
  const std::int64_t length = rows.length();
  const std::int64_t pieces = ceil_div(length, kPiece);
  const std::uint64_t own_seed = derive_seed(seed, carrier.input + 1);
  // Along the innermost axis a position needs no division.
  const std::int64_t run = rows.column_shape.empty() ? 1 : rows.column_shape.back();
  const std::int64_t step = rows.column_shape.empty() ? 0 : carrier.column_strides.back();
  // Overlapping rows would make the result depend on the threads' order.
  const bool in_parallel =
      tensor.size() >= 4 * kPiece && tensor.strides() == contiguous_strides(tensor.shape());
#pragma omp parallel for if (in_parallel)
  for (std::int64_t task = 0; task < rows.count() * pieces; ++task) {
    const std::int64_t row = task / pieces;
    const RowDesign design = design_row(palette, length, Chances(derive_seed(seed, row)),
                                        Chances(derive_seed(own_seed, row)));
    Chances chances(derive_seed(~own_seed, task));
    const std::int64_t start = rows.position(carrier, row, 0);
    const std::int64_t end = std::min(length, (task % pieces + 1) * kPiece);
    std::int64_t position = 0;
    std::int64_t end_of_run = 0;
    for (std::int64_t column = task % pieces * kPiece; column < end; ++column, position += step) {
      if (column >= end_of_run) {
        position = start + displacement(column, rows.column_shape, carrier.column_strides);
        end_of_run = round_up(column + 1, run);
      }
      const bool is_second = design.first <= column && column < design.end &&
                             ((column - design.first) & (design.stride - 1)) == 0 &&
                             (design.density == 1 || chances.share() < design.density);
      const auto [value, noise] = design.levels[is_second ? 1 : 0];
      tensor.store(
          position,
          converted(carrier.dtype, noise == 0 ? value : value + noise * (2 * chances.share() - 1)));
    }
  }
}

/// With no reduction there are no rows, and each element has a magnitude of its own.
void fill_elements(HostTensor& tensor, const Palette& palette, std::uint64_t seed) {
  const std::int64_t count = tensor.storage_elements();
#pragma omp parallel for if (count >= 1 << 16)
  for (std::int64_t i = 0; i < count; ++i) {
    Chances chances(derive_seed(seed, i));
    tensor.store(i, converted(palette.dtype, palette.magnitude(chances) *
                                                 (palette.positive ? 1 : chances.sign())));
  }
}

Palette palette_for(const Graph& graph, const InputFacts& input, std::int64_t length) {
  Palette palette{
      input.dtype, input.domain.positive || is_unsigned_integer(input.dtype), 0, 0, {0, 1}};
  const AllowedValues allowed(input.dtype, input.contract);
  const auto low = static_cast<double>(value_of(allowed.lowest()));
  const auto high = static_cast<double>(value_of(allowed.highest()));
  palette.positive |= low >= 0;
  for (const Scalar value : input.contract.also) palette.notable.push_back(value.to_double());
  if (!is_float(input.dtype)) {
    palette.greatest_exponent = std::log2(std::max({-low, high, 1.0}));
    palette.notable.insert(palette.notable.end(), {low, high, low, high});
    return palette;
  }
  // Sound kernels differ in where they overflow and underflow, so those powers must do neither.
  const FloatFormat& format = float_format(input.dtype);
  const int degree = highest_degree(graph);
  const double whole = std::log2(float_format(compute_type(input.dtype)).largest);
  const double reach = degree == 0 ? whole : (whole - 12 - 2 * std::log2(length)) / degree;
  palette.least_exponent = std::max(-reach, std::log2(format.smallest_normal) + 1);
  palette.greatest_exponent =
      std::min({reach, std::log2(format.largest) - 1, std::log2(std::max(-low, high))});
  if (!palette.positive) palette.notable.insert(palette.notable.end(), {-0.0, -1});
  if (degree == 0) palette.notable.insert(palette.notable.end(), {format.largest, -format.largest});
  for (const double end : {low, high}) {
    if (std::abs(end) <= std::exp2(reach) && input.contract.range) palette.notable.push_back(end);
  }
  if (sums_exponentials(graph)) {
    palette.greatest_exponent = std::min(palette.greatest_exponent, 8.0);
    // The least score whose exponentials overflow when they are added up.
    const double brink = std::log(float_format(compute_type(input.dtype)).largest / length) + 0.25;
    palette.notable.insert(palette.notable.end(), {brink, brink, -brink});
  }
  palette.least_exponent = std::min(palette.least_exponent, palette.greatest_exponent);
  return palette;
}

/// An input as rows: those of a reduction, or else along its own last axis.
Rows rows_for(const Graph& graph, const std::vector<Rows>& reduced, std::size_t index) {
  for (Rows rows : reduced) {
    const auto carrier = std::ranges::find(rows.carriers, index, &Carrier::input);
    if (carrier == rows.carriers.end()) continue;
    rows.carriers = {*carrier};
    return rows;
  }
  const Input& input = graph.inputs[index];
  const auto& [dtype, shape] = graph.nodes[input.node].type;
  const std::ptrdiff_t kept = std::max<std::ptrdiff_t>(std::ssize(shape) - 1, 0);
  const auto split = input.strides.begin() + kept;
  return {
      {shape.begin(), shape.begin() + kept},
      {shape.begin() + kept, shape.end()},
      {{index, dtype, input.offset, {input.strides.begin(), split}, {split, input.strides.end()}}}};
}

}  // namespace

InputFamily mixture_family(const Graph& graph, const FamilyOptions& options) {
  constexpr std::int64_t kRowsWanted = 512;
  constexpr std::int64_t kElementsWanted = 4096;
  constexpr std::int64_t kMostRounds = 128;
  const std::vector<InputFacts> inputs = study_inputs(graph);
  const std::vector<Rows> reduced = find_rows(graph);
  struct Part {
    Rows rows;
    Palette palette;
    /// A weight stays ordinary in most rounds.
    bool is_weight = false;
  };
  std::vector<Part> parts;
  std::int64_t wanted = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputFacts& input = inputs[i];
    Rows rows = rows_for(graph, reduced, i);
    const std::int64_t elements = rows.count() * rows.length();
    if (elements == 0 || input.by_value || input.domain.shift_count ||
        input.domain.indexed_length != 0 || (reduced.empty() && !is_float(input.dtype)))
      continue;
    const bool is_weight = !reduced.empty() && is_float(input.dtype) && !is_carrier(reduced, i);
    if (!is_weight)
      wanted = std::max(wanted, reduced.empty() ? ceil_div(kElementsWanted, elements)
                                                : ceil_div(kRowsWanted, rows.count()));
    Palette palette = palette_for(graph, input, reduced.empty() ? 1 : rows.length());
    parts.push_back({std::move(rows), std::move(palette), is_weight});
  }
  const std::int64_t most = options.thorough ? 16 * kMostRounds : reduced.empty() ? 8 : kMostRounds;
  const std::int64_t rounds = std::min({wanted * (options.thorough ? 16 : 1), most,
                                        affordable_rounds(graph, options, kSweepBudget / 2)});
  return {.name = "mixtures",
          .use = FamilyUse::to_probe,
          .rounds = static_cast<int>(rounds),
          .most_accesses = kSweepAccesses / 2,
          .fill = [parts, by_element = reduced.empty(), recipes = random_recipes(inputs)](
                      std::span<HostTensor> tensors, int round, std::uint64_t seed) {
            seed = derive_seed(seed, round);
            fill_round(tensors, recipes, 0, seed);
            for (const auto& [rows, palette, is_weight] : parts) {
              const Carrier& carrier = rows.carriers[0];
              if (by_element) {
                fill_elements(tensors[carrier.input], palette, derive_seed(seed, carrier.input));
              } else if (!is_weight || round % 4 == 3) {
                fill_rows(tensors[carrier.input], rows, carrier, palette, seed);
              }
            }
          }};
}

}  // namespace kw
