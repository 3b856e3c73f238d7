#include "harness/correctness/verify/size_points.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <string_view>

#include "codegen/guards.h"
#include "ir/rules.h"
#include "support/arithmetic.h"
#include "support/number_text.h"

namespace kw {
namespace {

using Points = std::set<IntList>;
using Values = std::set<std::int64_t>;

std::int64_t nearest_admitted(const Size& range, std::int64_t value) {
  return std::clamp(round_up(value, range.multiple), range.lowest, range.highest);
}

/// Small, but with several rows, so that one starts where the first has left the alignment.
IntList modest_point(std::span<const Size> ranges) {
  IntList point;
  for (const Size& range : ranges) point.push_back(nearest_admitted(range, 3));
  return point;
}

void vary(const IntList& base, std::size_t size, const Values& values, Points& points) {
  for (const std::int64_t value : values) {
    IntList point = base;
    point[size] = value;
    points.insert(std::move(point));
  }
}

void add_corners(std::span<const Size> box, Points& points) {
  IntList lowest;
  for (const Size& size : box) lowest.push_back(size.lowest);
  for (std::size_t i = 0; i < box.size(); ++i)
    vary(lowest, i, {box[i].lowest, box[i].highest}, points);
}

void add_guards(const Graph& graph, std::span<const Size> ranges, Points& points) {
  constexpr double kMostGuards = 1024;
  const SizeClasses classes(graph);
  if (classes.count() > kMostGuards) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      for (const Size& of : classes.of(i))
        vary(modest_point(ranges), i, {of.lowest, of.highest}, points);
    }
    return;
  }
  for (Guard& guard : classes.all()) {
    for (std::size_t i = 0; i < guard.size(); ++i) {
      if (ranges[i].lowest == ranges[i].highest) guard[i] = ranges[i];
    }
    add_corners(guard, points);
  }
}

/// Where code changes its way: the numbers in its source, and what its launches cover.
Values thresholds_of(const Program& program) {
  constexpr std::size_t kMostFromSource = 24;
  constexpr std::int64_t kLargest = std::int64_t{1} << 40;
  Values thresholds;
  if (!program.foreign->is_compiled()) {
    constexpr std::string_view kDigits = "0123456789";
    const std::string_view source = program.source;
    for (std::size_t end = 0, start = 0;
         (start = source.find_first_of(kDigits, end)) != source.npos;) {
      end = source.find_first_not_of(kDigits, start);
      if (start > 0 && (is_name_part(source[start - 1]) || source[start - 1] == '.')) continue;
      const auto number = parse_number<std::int64_t>(source.substr(start, end - start));
      if (number && *number > 8 && *number < kLargest && thresholds.size() < kMostFromSource) {
        thresholds.insert(*number);
      }
    }
  }
  for (const Launch& launch : program.launches) {
    const auto block = static_cast<std::int64_t>(launch.block.volume());
    thresholds.insert({block, 4 * block, launch.grid.x, block * launch.grid.x});
  }
  // Vectors, warps, blocks, the limits of a grid's axes, and those of 32-bit indices.
  for (std::int64_t power = 4; power <= kLargest; power *= 2) thresholds.insert(power);
  return thresholds;
}

Values awkward_values(const Size& range, const Values& thresholds) {
  // Small, prime, and whole vectors that fill no warp or block.
  Values wanted = {0, 1, 2, 6, 13, 37, 97, 251, 1009, 4099, 10007, 65521, 36, 100, 264, 1032, 3000};
  for (const std::int64_t threshold : thresholds) {
    wanted.insert({threshold - range.multiple, threshold, threshold + 1});
  }
  wanted.insert(
      {range.typical - range.multiple, range.typical + 1, range.highest - range.multiple});
  Values values;
  for (const std::int64_t value : wanted) values.insert(nearest_admitted(range, value));
  return values;
}

void add_awkward(const Program& program, std::span<const Size> ranges, Points& points) {
  const Values thresholds = thresholds_of(program);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    vary(modest_point(ranges), i, awkward_values(ranges[i], thresholds), points);
  }
  // Some faults need two sizes to be awkward at once.
  for (const std::int64_t start : {5, 17, 33, 65, 129, 257}) {
    for (const std::int64_t step : {-2, 2}) {
      IntList point;
      for (const Size& range : ranges) {
        point.push_back(nearest_admitted(range, start + step * (std::ssize(point) % 2)));
      }
      points.insert(std::move(point));
    }
  }
}

double elements_of(const Graph& graph, const Node& node, std::span<const std::int64_t> point) {
  double elements = 1;
  for (const Extent& extent : node.extents())
    elements *= static_cast<double>(evaluate(extent, graph.sizes, point));
  return elements;
}

/// The last extents of the inputs of the highest rank. A vector that is not reduced is no row.
IntList row_lengths(const Graph& graph, bool reduces, const IntList& point) {
  std::size_t rank = reduces ? 1 : 2;
  for (const Input& input : graph.inputs)
    rank = std::max(rank, graph.nodes[input.node].type.shape.size());
  IntList lengths;
  for (const Input& input : graph.inputs) {
    const Extents shape = graph.nodes[input.node].extents();
    if (shape.size() == rank) lengths.push_back(evaluate(shape.back(), graph.sizes, point));
  }
  return lengths;
}

}  // namespace

double elements_at(const Graph& graph, std::span<const std::int64_t> point) {
  double most = stored_elements_at(graph, point);
  for (const Node& node : graph.nodes) most = std::max(most, elements_of(graph, node, point));
  return most;
}

double stored_elements_at(const Graph& graph, std::span<const std::int64_t> point) {
  const auto at = [&](const Extent& extent) {
    return static_cast<double>(evaluate(extent, graph.sizes, point));
  };
  double most = 1;
  for (const Output& output : graph.outputs)
    most = std::max(most, elements_of(graph, graph.nodes[output.node], point));
  for (const Input& input : graph.inputs) {
    most = std::max(most, elements_of(graph, graph.nodes[input.node], point));
    if (!input.sized_strides && input.sized_offset == 0) continue;
    const Extents shape = graph.nodes[input.node].extents();
    const auto [strides, offset] = layout_of(graph, input);
    double reach = at(offset);
    for (std::size_t i = 0; i < shape.size(); ++i) reach += at(strides[i]) * (at(shape[i]) - 1);
    most = std::max(most, reach);
  }
  return most;
}

std::vector<IntList> size_points(const Graph& graph, const Program& program,
                                 std::span<const Size> ranges, bool quick) {
  Points points;
  add_corners(ranges, points);
  IntList highest;
  IntList typical;
  for (const Size& range : ranges) {
    highest.push_back(range.highest);
    typical.push_back(nearest_admitted(range, range.value));
  }
  points.insert({highest, typical});
  if (!quick)
    program.foreign ? add_awkward(program, ranges, points) : add_guards(graph, ranges, points);

  std::vector<std::pair<double, IntList>> costed;
  for (const IntList& point : points) {
    if (std::ranges::equal(ranges, point, &Size::admits))
      costed.emplace_back(elements_at(graph, point), point);
  }
  std::ranges::sort(costed);
  std::vector<IntList> sorted;
  sorted.reserve(costed.size());
  for (auto& entry : costed) sorted.push_back(std::move(entry.second));
  return sorted;
}

std::vector<IntList> many_row_points(const Graph& graph, bool reduces, const IntList& base,
                                     std::span<const Size> ranges, double elements) {
  // Each row may take a block, however short it is. This many are past 16 bits.
  constexpr std::int64_t kMostRows = (1 << 16) + 1;
  const IntList lengths = row_lengths(graph, reduces, base);
  std::vector<IntList> points;
  for (std::size_t i = 0; i < base.size(); ++i) {
    IntList point = base;
    const auto fits = [&](std::int64_t step) {
      point[i] = step * ranges[i].multiple;
      return elements_at(graph, point) < elements;
    };
    const std::int64_t last = nearest_admitted(
        ranges[i], lengths.empty() ? static_cast<std::int64_t>(elements) : kMostRows);
    const std::int64_t first = base[i] / ranges[i].multiple;
    const auto steps = std::views::iota(first, std::max(first, last / ranges[i].multiple + 1));
    const auto fitting =
        static_cast<std::int64_t>(std::ranges::partition_point(steps, fits) - steps.begin());
    point[i] = (first + fitting - 1) * ranges[i].multiple;
    if (point[i] > base[i] && row_lengths(graph, reduces, point) == lengths)
      points.push_back(std::move(point));
  }
  return points;
}

IntList within(const Graph& graph, IntList point, std::span<const Size> ranges, double elements) {
  // The outermost goes first, down to a few, since what a kernel does follows from its rows'
  // length.
  for (const std::int64_t least : {8, 1}) {
    for (std::size_t i = 0; i < point.size(); ++i) {
      const std::int64_t last = std::min(point[i], nearest_admitted(ranges[i], least));
      while (point[i] > last && elements_at(graph, point) > elements) {
        point[i] = std::max(point[i] / 2 / ranges[i].multiple * ranges[i].multiple, last);
      }
    }
  }
  return point;
}

}  // namespace kw
