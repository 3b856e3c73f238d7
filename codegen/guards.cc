// The guards of a graph with sizes are fixed before any code is made, so which variant serves a
// call, and with it the result's bits, does not depend on the calls before it.
//
// A size's range is cut into intervals, and the typical value ends one. The length of a row decides
// where the row can stay and how many threads it needs, so a size that is reduced or that is a
// pitch gets an interval for each power of two. Any other only says how much work there is, and
// gets one for each power of eight. A pitch also decides whether rows start on whole vectors, so
// each of its intervals is two classes: the multiples of a vector, and the rest.

#include "codegen/guards.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <string>

#include "codegen/schedule/domain.h"
#include "codegen/schedule/invariant.h"
#include "ir/sizes.h"
#include "ops/expand.h"
#include "ops/registry.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

constexpr std::size_t kMostVariants = 1024;

struct Roles {
  explicit Roles(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      const Extents shape = node.extents();
      for (std::size_t axis = 1; axis < shape.size(); ++axis) collect_sizes(shape[axis], pitches);
      note_rows(graph, node);
    }
    for (const std::vector<Size>* sizes : {&pitches, &reduced}) {
      for (const Size& size : *sizes) collect_sizes(Extent(size), lengths);
    }
    for (const Input& input : graph.inputs) {
      for (const Extent& stride : input.sized_strides.value_or(Extents{}))
        collect_sizes(stride, pitches);
      collect_sizes(input.sized_offset, pitches);
      note_width(graph.nodes[input.node]);
      const Extents shape = graph.nodes[input.node].extents();
      if (!shape.empty()) collect_sizes(shape.back(), innermost);
    }
    for (const Output& output : graph.outputs) note_width(graph.nodes[output.node]);
  }

  void note_rows(const Graph& graph, const Node& node) {
    const auto operand = [&](std::size_t i) { return graph.nodes[node.operands[i]].extents(); };
    if (node.op->kind == OpKind::reduction) {
      for (const std::int64_t axis : node.get<IntList>("axis"))
        collect_sizes(operand(0)[axis], reduced);
    } else if (node.op->kind == OpKind::scan) {
      collect_sizes(operand(0)[node.get<std::int64_t>("axis")], reduced);
    } else if (node.op->kind == OpKind::selection || node.is(OpCode::matmul)) {
      collect_sizes(operand(0).back(), reduced);
    } else if (node.is(OpCode::index_add, OpCode::index_set)) {
      // The indices may be sorted as if there were the most.
      collect_sizes(operand(1)[0], lengths);
    }
    // These cannot peel, so even a tensor of one axis must be whole vectors.
    if (node.op->kind == OpKind::scan || node.op->kind == OpKind::selection ||
        node.is(OpCode::concat)) {
      for (std::size_t i = 0; i < node.operands.size(); ++i)
        collect_sizes(operand(i).back(), pitches);
    }
  }

  void note_width(const Node& tensor) {
    if (tensor.type.shape.empty()) return;
    vector = std::max<std::int64_t>(vector, kVectorBytes / size_of(tensor.type.dtype));
  }

  std::vector<Size> pitches;
  std::vector<Size> reduced;
  std::vector<Size> innermost;
  /// The pitches that are extents, and what is reduced.
  std::vector<Size> lengths;
  /// The most elements in a vector.
  std::int64_t vector = 1;
};

bool has(const std::vector<Size>& sizes, const Size& size) {
  return std::ranges::count(sizes, size.name, &Size::name) != 0;
}

/// The last value of each interval. 0 stands alone, and so does a row of one element.
std::set<std::int64_t> interval_ends(const Size& size, const Roles& roles, bool is_invariant) {
  std::set<std::int64_t> ends = {0, size.typical, size.highest};
  const bool fixes_order = is_invariant && has(roles.reduced, size);
  for (std::int64_t end = 1; end < size.highest;) {
    if (end > 1 || has(roles.lengths, size) || has(roles.innermost, size)) ends.insert(end);
    end = fixes_order ? order_length(end + 1) : end * (has(roles.lengths, size) ? 2 : 8);
  }
  return ends;
}

std::vector<Size> classes_of(const Size& size, const Roles& roles, bool is_invariant) {
  std::vector<Size> classes;
  std::int64_t first = size.lowest;
  for (const std::int64_t last : interval_ends(size, roles, is_invariant)) {
    if (last < first || last > size.highest) continue;
    // The coarsest first.
    std::set<std::int64_t, std::greater<>> multiples = {size.multiple};
    const auto align_to = [&](std::int64_t unit) {
      multiples.insert(std::lcm(size.multiple, unit));
    };
    if (is_invariant && has(roles.reduced, size)) {
      align_to(kOrderVector);
    } else if (has(roles.pitches, size)) {
      align_to(roles.vector);
      if (last == size.typical) align_to(std::gcd(last, roles.vector));
    }
    const std::size_t start = classes.size();
    for (const std::int64_t multiple : multiples) {
      Size next = size;
      next.multiple = multiple;
      next.lowest = round_up(first, multiple);
      next.highest = last / multiple * multiple;
      const auto is_taken = [&](std::int64_t value) {
        return std::any_of(classes.begin() + start, classes.end(),
                           [&](const Size& earlier) { return earlier.admits(value); });
      };
      while (next.highest >= next.lowest && is_taken(next.highest)) next.highest -= multiple;
      while (next.highest >= next.lowest && is_taken(next.lowest)) next.lowest += multiple;
      next.value = next.highest;
      if (next.highest >= next.lowest) classes.push_back(std::move(next));
    }
    first = last + 1;
  }
  return classes;
}

}  // namespace

SizeClasses::SizeClasses(const Graph& graph) : sizes_(graph.sizes) {
  if (sizes_.empty()) return;
  IntList typical(sizes_.size());
  std::ranges::transform(sizes_, typical.begin(), &Size::typical);
  const Roles roles(expand_composites(at_values(graph, typical, builtin_ops())));
  for (const Size& size : sizes_)
    classes_.push_back(classes_of(size, roles, graph.batch_invariant));
}

std::size_t SizeClasses::find(std::size_t size, std::int64_t value) const {
  check_size(sizes_[size], value);
  return std::ranges::find_if(classes_[size], [&](const Size& of) { return of.admits(value); }) -
         classes_[size].begin();
}

Guard SizeClasses::guard_for(std::span<const std::int64_t> values) const {
  Guard guard;
  for (std::size_t i = 0; i < sizes_.size(); ++i) guard.push_back(classes_[i][find(i, values[i])]);
  return guard;
}

double SizeClasses::count() const {
  double count = 1;
  for (const std::vector<Size>& classes : classes_) count *= static_cast<double>(classes.size());
  return count;
}

std::vector<Guard> SizeClasses::all() const {
  std::vector<Guard> guards(1);
  for (const std::vector<Size>& classes : classes_) {
    std::vector<Guard> longer;
    for (const Guard& guard : guards) {
      for (const Size& next : classes) longer.emplace_back(guard).push_back(next);
    }
    guards = std::move(longer);
  }
  return guards;
}

void SizeClasses::visit_variants(
    const std::function<Guard(std::span<const std::int64_t>)>& variant_at) const {
  const auto refuse = [](const std::string& advice) {
    throw InputError(fmt::format("the sizes need more than the limit of {} variants at once; {}",
                                 kMostVariants, advice));
  };
  if (count() > kMostVariants) refuse("narrow their ranges, or fix some");
  const std::vector<Guard> guards = all();
  std::size_t total = guards.size();
  for (const Guard& whole : guards) {
    for (std::deque<Guard> open = {whole}; !open.empty(); open.pop_front()) {
      Guard guard = open.front();
      const Guard served = variant_at(values_of(guard));
      for (std::size_t i = 0; i < guard.size(); ++i) {
        const Size size = guard[i];
        if (served[i].lowest != served[i].highest) continue;
        for (std::int64_t value = size.lowest; value < size.highest; value += size.multiple) {
          if (++total > kMostVariants) {
            refuse(fmt::format("each value of '{}' up to {} takes its own, so narrow its range",
                               size.name, size.highest));
          }
          open.emplace_back(guard)[i] = pinned(size, value);
        }
        guard[i] = served[i];
      }
    }
  }
}

}  // namespace kw
