// Loop order. A group's dimensions come from fusion in logical order. This pass sorts the row
// dimensions, and the column dimensions, by the strides of the access that moves the most, so that
// counting through them walks through memory.

#include "codegen/schedule/arrange.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>

namespace kw {
namespace {

/// Shorter rows would leave a block's threads idle, so they are run together as one, unless
/// they share an operand.
constexpr std::int64_t kMinElementwiseRow = 1024;
/// In a narrower transpose the cache already serves neighbouring lanes from one line.
constexpr std::int64_t kMinTransposedRun = 16;

bool reduces(const Group& group) { return !group.all<Value::State>().empty(); }

void reorder(Group& group, const std::vector<std::size_t>& order) {
  group.dims = permuted(group.dims, order);
  for_each_access(group, [&](Access& access) { access.strides = permuted(access.strides, order); });
}

/// The first of the innermost dimensions that every access walks through with one stride.
std::size_t start_of_inner_run(Group& group) {
  std::size_t start = 0;
  for_each_access(group, [&](const Access& access) {
    for (std::size_t d = start + 1; d < group.dims.size(); ++d) {
      if (access.strides[d - 1] != access.strides[d] * group.dims[d].extent) start = d;
    }
  });
  return start;
}

/// An outer dimension along which some load is contiguous, though not along the innermost.
std::optional<std::size_t> transposed_dim(const Group& group, std::size_t inner_start) {
  for (const Value::Load& load : group.all<Value::Load>()) {
    if (std::abs(load.access.strides.back()) <= 1) continue;
    for (std::size_t d = 0; d < inner_start; ++d) {
      if (load.access.strides[d] == 1) return d;
    }
  }
  return {};
}

bool has_column_operand(const Group& group) {
  return std::ranges::any_of(group.all<Value::Load>(), [&](const Value::Load& load) {
    return varies_along(load.access, group.dims, true) &&
           !varies_along(load.access, group.dims, false);
  });
}

void divide_elementwise(Group& group) {
  if (group.dims.empty()) return;
  const std::size_t start = start_of_inner_run(group);
  for (std::size_t d = 0; d < group.dims.size(); ++d) group.dims[d].is_column = d >= start;

  const auto transposed = transposed_dim(group, start);
  if (transposed && group.columns() >= kMinTransposedRun) {
    std::vector<std::size_t> order(group.dims.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + *transposed, order.begin() + *transposed + 1,
                order.begin() + start);
    reorder(group, order);
  } else if (group.columns() < kMinElementwiseRow && !has_column_operand(group)) {
    for (Dim& dim : group.dims) dim.is_column = true;
  }
}

}  // namespace

const Access& leading_access(const Group& group) {
  std::vector<const Access*> candidates;
  for (const Value& value : group.values) {
    if (value.is<Value::Load>()) candidates.push_back(value.access());
  }
  const bool loads_first = reduces(group);
  for (const Store& store : group.stores) {
    candidates.insert(loads_first ? candidates.end() : candidates.begin(), &store.access);
  }
  return **std::ranges::max_element(
      candidates, {}, [&](const Access* access) { return distinct_elements(*access, group.dims); });
}

Group arrange(Group group) {
  const bool is_elementwise = !reduces(group);
  if (is_elementwise) {
    for (Dim& dim : group.dims) dim.is_column = false;
  }
  // An argmax gives the column's number, so there the columns stay in their logical order.
  const bool counts_columns =
      std::ranges::any_of(group.all<Value::State>(),
                          [](const Value::State& state) { return state.reducer.tracks_index(); });
  const IntList strides = leading_access(group).strides;
  std::vector<std::size_t> order(group.dims.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t d) {
    const bool is_column = group.dims[d].is_column;
    const bool outermost = strides[d] == 0 || (is_column && counts_columns);
    return std::tuple(
        is_column, outermost ? std::numeric_limits<std::int64_t>::min() : -std::abs(strides[d]), d);
  });
  reorder(group, order);
  if (is_elementwise) divide_elementwise(group);
  return group;
}

}  // namespace kw
